from functools import reduce

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS, agree, same, vector

pytestmark = pytest.mark.host("numba")


def test_reduce_keeps_its_choices():
    agree(lambda v: reduce(lambda x, y: x or y, v > 7, False), lambda: [np.arange(9)], parallel=True)


def test_a_plain_reduce_stays_parallel():
    assert agree(lambda v: reduce(lambda x, y: x + y, v, 0), lambda: [vector()], parallel=True).loops == 1


def test_a_result_that_the_items_cannot_hold_is_refused():
    function = same(lambda v: reduce(lambda x, y: x if x > y else y, v, 2.5), (np.arange(5),), parallel=True)
    with pytest.raises(ValueError, match="does not fit"):
        function(np.arange(2))


@right((FRACTIONS.astype("f4"),), parallel=True)
def test_a_start_that_wins(v):
    return reduce(lambda x, y: x if x > y else y, v, 2.0)


@right((FRACTIONS,), callers=False, parallel=True)
def test_a_sum_beside_a_choice_keeps_its_order(v):
    largest = reduce(lambda x, y: x if x > y else y, v, 2.0)
    return largest, reduce(lambda x, y: x + (y if y > 0.5 else 0.0), v, 0.0)


@right((np.arange(3.0), np.arange(3, dtype="u8"), 2**62 + 1), callers=False, parallel=True)
def test_starts_that_win_over_a_division_by_zero_and_over_unsigned_items(speeds, stamps, start):
    step = reduce(lambda x, y: x if x <= 1 / y else 1 / y, speeds, 0.1)
    return step, reduce(lambda x, y: x if x > y else y, stamps, start)


def test_a_negative_start_of_unsigned_items_is_refused():
    function = numba.njit(parallel=True)(lambda v, start: reduce(lambda x, y: x if x > y else y, v, start))
    items = np.array([2**63 + 1, 3], "u8")
    assert function(items, 0) == 2**63 + 1
    with pytest.raises(ValueError, match="does not fit"):
        function(items, -1)


@right((np.arange(0),), callers=False, parallel=True)
def test_an_infinite_start_that_is_thrown_away(v):
    least = reduce(lambda x, y: x if x < y else y, v, np.inf)
    return least if len(v) else -1


@numba.njit(locals={"low": numba.uint8})
def by_low_byte(x, y):
    low = y + 256
    return x if x > low else y


@numba.njit(locals={"low": numba.uint8})
def by_half_the_low_byte(x, y):
    low = y + 256
    return x if x > low / 2 else y


@numba.njit("int64(int64, uint8)")
def by_half_a_declared_byte(x, y):
    return x if x > y / 2 else y


@right((np.arange(1, 6),), callers=False, parallel=True, promised="the manual describes declared types")
def test_a_function_keeps_its_declared_types(v):
    by_locals = reduce(by_low_byte, v, 99), reduce(by_half_the_low_byte, v, 99)
    return by_locals, reduce(by_half_a_declared_byte, v + 256, 99)


test_the_advice = advice("numba/parallel_reduce__largest", ("njit(parallel=True)", "njit"))
