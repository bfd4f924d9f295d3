"""Compile a kernel as if it had `parallel=False`.

A blunt workaround for a wrong kernel that no other rule cures. `kshim verify` prints the table entry that
limits it to that kernel.

Before::

    @njit(parallel=True)

After::

    @njit(parallel=False)

`prange` then means `range`. Floating-point sums may change in their last bits.

To avoid it: Compile without `parallel=True`.
"""

from kshim.rules.numba.support.serial import serial

ID = "fallback-not-parallel"
GROUP = "fallback"

CURES = {"numba": (serial(ID),)}
