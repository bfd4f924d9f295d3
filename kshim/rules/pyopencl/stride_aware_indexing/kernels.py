"""Wrappers for users' element-wise kernels, reductions and scans, whose meaning must be read first.

A call with contiguous operands of one order goes straight through. For any other, the operation is
parsed once to learn how each array is subscripted, and operands are reordered only where that cannot
change a kernel which does its own indexing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyopencl as cl

from kshim.core import journal
from kshim.ir.hints import Array, Func, Launcher, Queue
from kshim.rules.pyopencl.stride_aware_indexing import layout
from kshim.rules.pyopencl.stride_aware_indexing.layout import RULE, Staging

if TYPE_CHECKING:
    from kshim.rules.pyopencl.support.subscripts import Usage


@dataclass(frozen=True)
class _Launch:
    """One call. `ordered` says that the position of an element matters whatever the operation is."""

    name: str
    parameters: Sequence[Any]
    args: Sequence[Any]
    ordered: bool
    # Scans accept views today, so a scan may already be compensating for a view's strides by hand.
    accepts_views: bool = False

    def arrays(self) -> dict[str, Any]:
        pairs = zip(self.parameters, self.args, strict=False)
        return {parameter.name: arg for parameter, arg in pairs if isinstance(arg, cl.array.Array)}

    def is_misread(self, name: str, array: Array) -> bool:
        """Whether plain pointer arithmetic would miss the array's elements."""
        takes_offset = next(getattr(p, "with_offset", True) for p in self.parameters if p.name == name)
        return not array.flags.forc or bool(array.offset and array.size and not takes_offset)


def elementwise(self: Launcher, *args: Any, original: Func, **kwargs: Any) -> object:
    if _is_plain(args):
        return original(self, *args, **kwargs)
    ranged = _is_ranged(kwargs)
    launch = _Launch(self.name, self.get_kernel(ranged)[1][: len(args)], args, ranged)
    staging, args = _stage(self, launch, kwargs, "elementwise")
    return staging.finish(original(self, *args, **kwargs))


def reduction(self: Launcher, *args: Any, original: Func, **kwargs: Any) -> object:
    if _is_plain(args):
        return original(self, *args, **kwargs)
    first = self.stage_1_inf
    name = first.kernel.function_name.removesuffix("_stage1")
    staging, args = _stage(
        self, _Launch(name, first.arg_types, args, _is_ranged(kwargs)), kwargs, "reduction"
    )
    result = original(self, *args, **kwargs)
    if kwargs.get("return_event"):
        return result[0], staging.finish(result[1])
    staging.finish(result.events[-1])
    return result


def scan(self: Launcher, *args: Any, original: Func, **kwargs: Any) -> object:
    if _is_plain(args) and not any(getattr(arg, "offset", 0) for arg in args):
        return original(self, *args, **kwargs)
    launch = _Launch(self.name_prefix, self.parsed_args, args, ordered=True, accepts_views=True)
    staging, args = _stage(self, launch, kwargs, "scan")
    return staging.finish(original(self, *args, **kwargs))


def simple_scan(
    self: Launcher,
    input_ary: Array,
    output_ary: Any = None,
    allocator: Any = None,
    queue: Queue | None = None,
    *,
    original: Func,
) -> object:
    """The inclusive and exclusive scans refuse a strided input before they reach the generic one."""
    if input_ary.flags.forc:
        return original(self, input_ary, output_ary, allocator, queue)
    staging = Staging(self.name_prefix, queue or input_ary.queue or output_ary.queue)
    output = input_ary if output_ary is None else output_ary
    return original(self, staging.stand_in(input_ary, "C"), output, allocator, queue)


def _is_plain(args: Sequence[Any]) -> bool:
    array_class = cl.array.Array
    in_c = in_fortran = True
    for arg in args:
        if isinstance(arg, array_class):
            flags = arg.flags
            in_c, in_fortran = in_c and flags.c_contiguous, in_fortran and flags.f_contiguous
    return in_c or in_fortran


def _is_ranged(kwargs: dict[str, Any]) -> bool:
    return kwargs.get("range") is not None or kwargs.get("slice") is not None


def _stage(
    kernel: Launcher, launch: _Launch, kwargs: dict[str, Any], kind: str
) -> tuple[Staging, tuple[Any, ...]]:
    """The arguments to launch with, and what unpacks them."""
    arrays = launch.arrays()
    queue = kwargs.get("queue") or next((array.queue for array in arrays.values() if array.queue), None)
    staging = Staging(launch.name, queue, kwargs.get("wait_for"))
    sizes = [{a.size for a in arrays.values() if layout.sole_order(a) == order} for order in "CF"]
    suspect = sizes[0] & sizes[1] or any(launch.is_misread(*item) for item in arrays.items())
    if not suspect or len(launch.args) != len(launch.parameters):
        return staging, tuple(launch.args)

    from kshim.rules.pyopencl.support import subscripts

    usage = subscripts.usage(kernel, kind, launch.parameters)
    plan = usage if isinstance(usage, str) else _plan(launch, arrays, usage)
    if isinstance(usage, str) or isinstance(plan, str):
        advice = "if the kernel does not allow for that itself, pass contiguous arrays of one order"
        # The kernel may well be right, and then a warning would be the only harm.
        tell = journal.problem if not isinstance(usage, str) and _mispairs(arrays, usage) else journal.note
        tell(RULE, f"its operands differ in order or are views, and {plan}; {advice}", launch.name)
        return staging, tuple(launch.args)
    for name, order in plan.items():
        arrays[name] = staging.stand_in(arrays[name], order, written=name in usage.written)
    return staging, tuple(
        arrays.get(p.name, arg) for p, arg in zip(launch.parameters, launch.args, strict=True)
    )


def _mispairs(arrays: dict[str, Any], usage: Usage) -> bool:
    """Whether a statement takes `x[i]` and `y[i]` from arrays of one shape, and so from different places."""
    for names in usage.together:
        plain = [arrays[name] for name in names - usage.shifted - usage.free if name in arrays]
        in_c, in_fortran = ({a.shape for a in plain if layout.sole_order(a) == order} for order in "CF")
        if in_c & in_fortran:
            return True
    return False


def _plan(launch: _Launch, arrays: dict[str, Any], usage: Usage) -> dict[str, str] | str:
    """The order to give each operand that needs a stand-in, or why the intent is ambiguous."""
    arrays = {name: array for name, array in arrays.items() if name in usage.used}
    paired = {name: array for name, array in arrays.items() if name not in usage.shifted | usage.free}
    orders = [order for order in map(layout.sole_order, paired.values()) if order]
    if len(set(orders)) > 1:
        if len({array.shape for array in paired.values() if array.size > 1}) > 1:
            return "it pairs the elements of arrays that differ in shape"
        if launch.ordered or usage.reads_index:
            return "its result depends on the order in which the index counts"
    # Stand-ins for inputs need no unpacking, so the outputs' order wins.
    outputs = (layout.sole_order(array) for name, array in paired.items() if name in usage.written)
    order = next(filter(None, (*outputs, *orders)), "C")

    plan = {}
    for name, array in arrays.items():
        if name in paired:
            if launch.is_misread(name, array) or not layout.has_order(array, order):
                plan[name] = order
        elif launch.is_misread(name, array):
            if sum(length > 1 for length in array.shape) > 1 or (launch.accepts_views and name in usage.free):
                return f"it computes its own index into the view '{name}'"
            plan[name] = "C"
        elif layout.sole_order(array) not in (None, order) and any(
            other.shape == array.shape and (key in paired or layout.sole_order(other) == order)
            for key, other in arrays.items()
        ):
            return f"it computes its own index into '{name}'"
    return plan
