import pytest

from kshim.core import journal

np = pytest.importorskip("numpy")
numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")

PROGRAM = """
import kshim, numba, numpy as np
from numba.core.runtime import rtsys

@numba.njit
def blocks(n):
    for k in range(n):
        kept = np.full(3, k + 1.0)
        yield kept
        yield kept * 2

@numba.njit
def kept_blocks(n):
    for k in range(n):
        kept = np.full(3, k + 1.0)
        yield kept
        kept[0] += 1

@numba.njit
def compiled_caller(n):
    total = 0.0
    for block in kept_blocks(n):
        total += block.sum()
    return total

print([block.tolist() for block in list(blocks(3))] == [b.tolist() for b in blocks.py_func(3)])
print(compiled_caller(3))
counts = rtsys.get_allocation_stats()
print(counts.alloc - counts.free)
"""


def test_every_array_is_freed_once_whoever_calls(python):
    done = python(PROGRAM, NUMBA_NRT_STATS=1, MALLOC_PERTURB_=165)
    assert (done.stdout.split(), done.stderr) == (["True", "18.0", "0"], "")


def test_an_argument_that_is_yielded_again_and_again():
    def repeat(a):
        for _ in range(5):
            yield a

    a = np.arange(3.0)
    assert [each.tolist() for each in numba.njit(repeat)(a)] == [[0, 1, 2]] * 5


def test_numbers_and_last_uses_are_left_alone():
    def numbers(a):
        for k in range(2):
            yield k
            a[0] = k

    def fresh(n):
        for k in range(n):
            yield np.full(2, k)

    with journal.listening() as events:
        assert list(numba.njit(numbers)(np.zeros(1))) == [0, 1]
        assert [each[0] for each in numba.njit(fresh)(2)] == [0, 1]
    assert events == []


def test_a_generator_in_object_mode_is_left_alone():
    def repeat(a):
        yield a
        yield a

    with journal.listening() as events:
        assert list(numba.jit(forceobj=True)(repeat)("a")) == ["a", "a"]
    assert events == []


@right.script
def test_a_generator_of_an_array_that_the_caller_holds():
    @numba.njit
    def twice(v):
        yield v
        yield v[1:] * 2

    v, compiled = np.arange(3.0), with_callers(njit(lambda v: [each.sum() for each in twice(v)]), np.ones(2))
    return lambda: (next(twice(v)), compiled())


test_the_advice = advice("numba/yield_freed__running_total", ("yield pair", "yield pair.copy()"))
