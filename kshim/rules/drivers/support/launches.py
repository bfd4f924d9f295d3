"""What a call of PyOpenCL's `enqueue_nd_range_kernel` asks for."""

from operator import index
from typing import Any, NamedTuple

_SIZES = ("global_work_size", "local_work_size", "global_work_offset")
_PARAMETERS = ("queue", "kernel", *_SIZES, "wait_for", "g_times_l", "allow_empty_ndrange")


class Launch(NamedTuple):
    """`sizes` count work-items, also under `g_times_l`. With no `group`, the driver chooses one."""

    queue: Any
    kernel: Any
    sizes: list[int]
    group: list[int] | None
    offset: list[int] | None
    others: dict[str, Any]

    def keywords(self) -> dict[str, Any]:
        return dict(zip(_PARAMETERS, self[:5], strict=False)) | self.others


def launch_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Launch | None:
    """None if it runs no work-item, or if PyOpenCL will refuse it."""
    import pyopencl as cl

    given = dict(zip(_PARAMETERS, args, strict=False), **kwargs)
    if len(given) < len(args) + len(kwargs) or not given.keys() >= {*_PARAMETERS[:4]}:
        return None
    queue, kernel, *shape = (given.pop(name, None) for name in _PARAMETERS[:5])
    try:
        sizes, group, offset = (None if each is None else list(map(index, each)) for each in shape)
    except (TypeError, LookupError):
        return None
    if not (sizes and isinstance(queue, cl.CommandQueue) and isinstance(kernel, cl.Kernel)):
        return None
    if given.pop("g_times_l", False) and group is not None:
        group, sizes = group + [1] * (len(sizes) - len(group)), sizes + [1] * (len(group) - len(sizes))
        sizes = [count * size for count, size in zip(sizes, group, strict=True)]
    fits = all(each is None or len(each) == len(sizes) for each in (group, offset))
    is_valid = fits and len(sizes) <= 3 and min(sizes + (group or [])) > 0
    return Launch(queue, kernel, sizes, group, offset, given) if is_valid else None


def may_be_narrow(args: tuple[Any, ...]) -> bool:
    """False if the call plainly asks for a group that is wider than 2. It is cheaper than `launch_of`."""
    group = args[3] if len(args) > 3 else None
    return type(group) is not tuple or not group or type(group[0]) is not int or group[0] <= 2


def program_of(kernel: Any) -> Any:
    """None on Intel's CPU runtime if the program was released, though its kernels still run there."""
    import pyopencl as cl

    try:
        return kernel.get_info(cl.kernel_info.PROGRAM)
    except cl.LogicError:
        return None
