from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_time_spans_are_divided_and_compared_as_numpy_does(unit):
    def kernel(a, b):
        return (
            np.floor_divide(a, b),
            np.mod(a, b),
            np.maximum(a, b),
            np.fmin(b, a),
            np.minimum(a, a, b.copy()),
        )

    a, b = zip(*product([-7, -4, -1, 0, 4, 4000, "NaT"], repeat=2), strict=True)
    same(kernel, (np.array(a, "m8[s]"), np.array(b, f"m8[{unit}]")))


@pytest.mark.parametrize("units", [("D", "s"), ("h", "M")])
def test_the_later_of_two_dates_respects_their_units(units):
    days = np.array(["1969-05-01", "2024-03-01", "2024-02-01", "NaT"], "M8[D]")
    operands = days.astype(f"M8[{units[0]}]"), days[::-1].astype(f"M8[{units[1]}]")
    same(lambda a, b: (np.maximum(a, b), np.fmin(a, b)), operands)


@right((np.array([7, 1], "m8[s]"), np.array([3, 4], "m8[s]")), fires=False)
def test_time_spans_of_one_unit(a, b):
    return np.maximum(a, b)


@right((np.array(["2024-03-01"], "M8[D]"), np.array(["1969-05-01"], "M8[D]")), fires=False, callers=False)
def test_dates_of_one_unit(a, b):
    return np.maximum(a, b).view(np.int64)


SECONDS, DAYS = np.array([3, 1], "M8[s]"), np.array([-1, -2], "M8[D]")


@right((SECONDS, SECONDS[::-1].copy()), fires=False, callers=False)
def test_a_difference_of_dates_of_one_unit(a, b):
    return (np.maximum(a, b) - np.minimum(a, b)).view(np.int64)


@right.script(fires=False)
def test_a_helper_for_dates_of_either_unit():
    later = numba.njit(lambda a: np.maximum(a, a[::-1]))
    counts = numba.njit(lambda a, b, first: (later(a) if first else later(b)).view(np.int64))
    return lambda: counts(SECONDS, DAYS, True)


@right((SECONDS, DAYS, True), (SECONDS, DAYS, False), fires=False, callers=False)
def test_one_variable_for_results_of_two_units(a, b, first):
    later = np.maximum(a, b) if first else np.maximum(b, b)
    return later.view(np.int64)


test_the_advice = advice(
    "numba/time_unit__longer_wait", ('np.array([7], "m8[s]")', 'np.array([7000], "m8[ms]")')
)
