"""Look at each launch whose group has at most two work-items."""

from functools import lru_cache
from math import prod
from typing import Any

from kshim.core import journal
from kshim.core.contract import Function
from kshim.ir.opencl import BARRIER_WORDS, may_spell
from kshim.ir.opencl.options import split
from kshim.rules.drivers.looped_small_groups import ID, threshold
from kshim.rules.drivers.support.launches import Launch, launch_of, program_of
from kshim.rules.wrapping import around


def _launch(*args: Any, original: Function, **kwargs: Any) -> Any:
    if launch := launch_of(args, kwargs):
        _look(launch)
    return original(*args, **kwargs)


def _look(launch: Launch) -> None:
    """Where PoCL chooses the group, its sizes divide those of the launch."""
    import pyopencl as cl

    width, *others = launch.group or launch.sizes
    height = prod(others)
    if (width, height) == (1, 2) if launch.group else (width % 2 == 1 and height % 2 == 0):
        # Not every kernel that the loop gets wrong in such a group can be read, or told from its text.
        threshold.restore()
    elif width * height <= 2:
        program, name = program_of(launch.kernel), launch.kernel.function_name
        if program is None:
            return
        options = program.get_build_info(launch.queue.device, cl.program_build_info.OPTIONS)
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
