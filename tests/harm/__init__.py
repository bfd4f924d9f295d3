"""Right programs: each runs without kshim and with it, in other processes, and must notice no difference.

They stand in their rule's test file, which is how the rule is known:

    @right((np.arange(4), 2), (np.arange(0), 0))
    def test_a_small_shift(a, k):
        return a << k

    @right.script
    def test_a_ufunc():
        twice = numba.vectorize(lambda x: 2 * x)
        return lambda: twice(np.arange(4))

`kshim/matrix/harm.py` says what is compared. Whatever has `cache=True`, as each kernel does, also runs
in a second pair of processes, which must load it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pytest


@dataclass(frozen=True)
class Program:
    function: Callable[..., Any]
    calls: tuple = ()
    """A kernel's calls, each a tuple of arguments or a function that makes them. A script has none."""
    fires: bool = True
    """Whether the rule must change this program, or must not."""
    callers: bool = True
    """Whether compiled code and a `prange` make the kernel's first call too. A script has its own callers."""
    promised: str = ""
    """Where the interpreter gives something else: what the host's manual promises in its place."""
    allocates: str = ""
    """Why the cure needs more temporary blocks than the host does."""
    options: dict = field(default_factory=dict)
    """For `njit`."""


def right(*calls, fires=True, callers=True, promised="", allocates="", **options):
    """Make a test of a function for `njit`. Without kshim, it must give the interpreter's values."""
    assert calls, "a kernel needs a call"
    return lambda kernel: _test(Program(kernel, calls, fires, callers, promised, allocates, options))


def _script(function=None, **settings):
    """Make a test of a function that compiles what it needs, and returns the function that runs it."""
    return _test(Program(function, **settings)) if function else lambda f: _script(f, **settings)


right.script = _script


def _test(program):
    @pytest.mark.right
    def test(check_for_harm):
        check_for_harm(program)

    test.program = program
    return test


def arguments_of(call):
    """New arguments for a call. Copies of arrays keep their strides and their overlap."""
    from kshim.verify import copies

    return list(call() if callable(call) else copies.duplicate(tuple(call), float("inf")))
