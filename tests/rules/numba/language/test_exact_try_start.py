import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@njit(inline="always")
def refuses(value):
    if value == -2:
        raise ValueError("refused", value)
    if value == -3:
        raise ValueError
    return value


def outcomes(kernel, values, **options):
    def of(function, value):
        try:
            return function(value)
        except (ValueError, ZeroDivisionError) as error:
            return type(error)

    compiled = njit(**options)(kernel)
    return [of(compiled, value) for value in values], [of(kernel, value) for value in values]


@pytest.mark.parametrize("parallel", [False, True])
def test_a_handler_catches_nothing_from_before_its_try(parallel):
    def kernel(value):
        def less(item):
            return item - 1

        share = 12 // less(value) + refuses(value) + int(np.ones(2).sum())
        try:
            return share // (value - 2)
        except Exception:
            return -1

    got, want = outcomes(kernel, [-2, 1, 2, 3], parallel=parallel)
    assert got == want == [ValueError, ZeroDivisionError, -1, 11]


@right((3,), (2,))
def test_nothing_fails_before_the_try(value):
    def less(item):
        return item - 1

    share = 12 // less(value)
    try:
        return share // (value - 2)
    except Exception:
        return -1


test_the_advice = advice(
    "numba/early_handler__division_before_try",
    ("    mean = doubled", "    if count == 0:\n        raise ZeroDivisionError\n    mean = doubled"),
)
