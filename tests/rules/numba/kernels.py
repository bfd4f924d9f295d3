"""Compile a kernel, and hold its results and its arguments against the interpreter's."""

import warnings
from dataclasses import dataclass

import numpy as np
from numba import njit
from numba.core.errors import NumbaPerformanceWarning

from kshim.core import journal
from kshim.memory.compare import difference
from tests.harm import arguments_of

FRACTIONS = np.random.RandomState(0).rand(101)
"""The last bits of their sum show the order in which they were added."""


def vector(n=8):
    return np.arange(1.0, n + 1) * 5 % 13


def matrix(n=4):
    return vector(n * n).reshape(n, n)


def counting(*shape):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape)


def distinct(count, n=8):
    return lambda: [vector(n) + k for k in range(count)]


def views(*cuts, n=16):
    """Arguments that are views of one array. Each is a function of it, or a slice."""

    def make():
        base = vector(n)
        return [cut(base) if callable(cut) else base[cut] for cut in cuts]

    return make


@dataclass
class Compiled:
    function: object
    fired: set

    @property
    def loops(self):
        """How many parallel loops the function launches."""
        return len(self.diagnostics.hoist_info)

    @property
    def fusions(self):
        return sum(map(len, self.diagnostics.fusion_info.values()))

    @property
    def diagnostics(self):
        return self.function.get_metadata(self.function.signatures[0])["parfor_diagnostics"]


def agree(kernel, *calls, tolerance=0, types=True, **options):
    """Each call is a tuple of arguments, or a function that makes them anew. `options` go to `njit`."""
    function = njit(**options)(kernel)
    with journal.listening() as events, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", NumbaPerformanceWarning)
        for call in calls:
            ours, theirs = arguments_of(call), arguments_of(call)
            got, want = function(*ours), kernel(*theirs)
            assert difference(got, want, tolerance, types) == "", arguments_of(call)
            assert difference(ours, theirs, tolerance) == "", "the arguments differ after the call"
    assert [event for event in events if event.action == "problem"] == []
    return Compiled(function, {event.rule for event in events if event.action == "fired"})


def same(kernel, *calls, **options):
    """`agree`, for a test that goes on with the compiled function."""
    return agree(kernel, *calls, **options).function
