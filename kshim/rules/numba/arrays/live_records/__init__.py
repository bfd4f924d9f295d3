"""A record keeps its array alive.

In compiled code a record is a bare address within an array. Numba frees the array after the array's last use,
so the record then shares its memory with whatever is allocated next.

Before::

    scratch = np.zeros(1, dtype)
    point = scratch[0]
    del scratch
    point.x = 1

After::

    scratch = np.zeros(1, dtype)
    point = scratch[0]
    point.x = 1
    del scratch

Only the place of the release moves. A record that is returned from an array that the function has made and
kept to itself is first copied to a ring of up to 1024 records, and stays right until the ring has gone round.
"""

from typing import Any

from numba.core import types

from kshim.core.cures import Pass


def _run(state: Any) -> bool:
    if not state.typemap or not any(isinstance(kind, types.Record) for kind in state.typemap.values()):
        return False
    from kshim.rules.numba.arrays.live_records import lifetimes

    return lifetimes.extend(state)


CURES = (Pass("numba.core.typed_passes:IRLegalization", _run, "after"),)
