from math import inf

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_norms_that_are_infinite():
    largest = np.full((1, 1), np.finfo(float).max)
    calls = [(np.full((2, 2), inf), -1.0), (np.full((2, 1), inf), -inf), (largest, -1.0), (np.empty(0), -1.0)]
    same(lambda a, order: np.linalg.norm(a, order), *calls)


def test_steps_and_dividends_that_are_infinite():
    same(lambda a, b, step: np.arange(a, b, step), (0, 1, inf), (4, 1, -inf), (1, 0, inf), (0, 1, 0.25))
    same(lambda a, b: np.floor_divide(a, b), (np.array([inf, inf, -0.0, 4]), np.array([4, 0, 1, 0.1])))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) >= "2.5.0", reason="NumPy refuses short vectors")
@pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional vectors")
def test_the_cross_product_of_a_short_vector_and_an_infinity():
    short, whole = np.array([1.0, 2.5]), np.array([100, inf, 3.0])
    same(lambda a, b: np.cross(a, b), (short, whole), (whole, short), (np.array([inf, 1.0]), np.ones(3)))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) >= "2.5.0", reason="NumPy refuses short vectors")
@pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional vectors")
@right((np.array([[np.nan, np.nan], [0, 0]]), np.array([1, 2, 3])), callers=False)
def test_a_cross_product_beside_one_that_is_nan(a, b):
    return np.cross(a, b)


@right((np.float32([[1, -2], [0.3, 4]]), 0.3))
def test_finite_values(m, step):
    return np.linalg.norm(m, -1), np.arange(0, 1, step)


@right((np.ones((2, 2)), 7), callers=False)
def test_a_caught_error_holds_no_argument(a, order):
    try:
        return np.linalg.norm(a, order)
    except Exception:
        return -1


test_the_advice = advice(
    "numba/infinite_value__one_step",
    ("np.arange(start, stop, step).size", "1 if np.isinf(step) else np.arange(start, stop, step).size"),
)
