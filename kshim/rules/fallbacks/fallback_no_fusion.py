"""Fuse none of a kernel's parallel loops.

The cheapest blunt workaround, for a wrong kernel that no other rule cures. `kshim verify` prints the table
entry that limits it to that kernel.

Before::

    @njit(parallel=True)

After::

    @njit(parallel={"fusion": False})

Each loop stays parallel, and runs to its end before the next starts.

To avoid it: Compile with `parallel={"fusion": False}`.
"""

from kshim.core.cures import Pass
from kshim.ir.hints import State

ID = "fallback-no-fusion"
GROUP = "fallback"


def _turn_off(state: State) -> bool:
    # A copy, since the dispatcher's other signatures share the options.
    options = type(state.flags.auto_parallel)(state.flags.auto_parallel)
    was, options.fusion = options.fusion, False
    state.flags.auto_parallel = options
    return bool(was)


CURES = {"numba": (Pass("numba.core.typed_passes:ParforPass", _turn_off),)}
