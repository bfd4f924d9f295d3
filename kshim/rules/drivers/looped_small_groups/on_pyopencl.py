"""Look at each launch whose group has at most two work-items."""

from functools import lru_cache
from math import prod
from typing import Any

from kshim.core import journal
from kshim.core.contract import Function
from kshim.ir.opencl import BARRIER_WORDS, may_spell
from kshim.ir.opencl.options import split
from kshim.rules.drivers.looped_small_groups import ID, threshold
from kshim.rules.drivers.support.programs import program_of
from kshim.rules.wrapping import around

_PARAMETERS = ("queue", "kernel", "global_work_size", "local_work_size")


def _launch(*args: Any, original: Function, **kwargs: Any) -> Any:
    _look(dict(zip(_PARAMETERS, args, strict=False)) | kwargs)
    return original(*args, **kwargs)


def _look(given: dict[str, Any]) -> None:
    """Where PoCL chooses the group, its sizes divide those of the launch. PyOpenCL refuses bad sizes."""
    import pyopencl as cl

    group, queue, kernel = map(given.get, ("local_work_size", "queue", "kernel"))
    try:
        width, *others = map(int, given["global_work_size"] if group is None else group)
    except (TypeError, ValueError, LookupError, OverflowError):
        return
    height = prod(others)
    if (width % 2 == 1 and height % 2 == 0) if group is None else (width, height) == (1, 2):
        # Not every kernel that the loop gets wrong in such a group can be read, or told from its text.
        threshold.restore()
    elif 0 < width * height <= 2 and isinstance(queue, cl.CommandQueue) and isinstance(kernel, cl.Kernel):
        program, name = program_of(kernel), kernel.function_name
        if program is None:
            return
        options = program.get_build_info(queue.device, cl.program_build_info.OPTIONS)
        line = _skipping_line(program.get_info(cl.program_info.SOURCE), options, name)
        if line and threshold.lower():
            journal.fired(ID, "its group is run by a loop", name, line=line)


@lru_cache(64)
def _skipping_line(source: str, options: str, name: str) -> int:
    if not may_spell(source, split(options), BARRIER_WORDS):
        return 0
    from kshim.rules.drivers.looped_small_groups.c_skips import skipping_line

    return skipping_line(source, split(options), name)


# A native function has no source, and so no fingerprint that shows it to exist in each release.
CURES = tuple(
    around(f"{at}:enqueue_nd_range_kernel", _launch, None, optional=True)
    for at in ("pyopencl", "pyopencl._cl")
)
