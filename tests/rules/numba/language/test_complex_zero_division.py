import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


TOPS, BOTTOMS = np.array([1 - 1j, 0j, 2, 3j]), np.array([0j, 0j, -0.0, 1 + 1j])


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_scalars_and_arrays(dtype):
    def kernel(a, b):
        first = a[0]
        first /= b[0]
        return a / b + 1, np.array([first, a[1] / b[1]])

    same(kernel, (TOPS.astype(dtype), BOTTOMS.astype(dtype)), error_model="numpy", types=False)


def test_an_expression_of_arrays_under_pythons_model():
    same(lambda a, b: a / b + 1, (TOPS, BOTTOMS))


def test_a_ufunc():
    with np.errstate(all="ignore"):
        np.testing.assert_equal(numba.vectorize(lambda a, b: a / b)(TOPS, BOTTOMS), TOPS / BOTTOMS)


def test_a_helper_that_inherits_the_model_still_raises():
    helper = njit(lambda a, b: a / b)
    njit(error_model="numpy")(lambda a: helper(a, a))(1j)
    with pytest.raises(ZeroDivisionError):
        helper(1j, 0j)


@right((3 + 4j, 1 - 2j), (1j, 1e-300 + 0j), error_model="numpy")
def test_a_divisor_that_is_not_zero(a, b):
    return a / b, a / 2, 1 / b


@right((1j, 0j), error_model="numpy", fires=False)
def test_a_division_whose_error_is_caught(a, b):
    try:
        return a / b
    except Exception:
        return 0j


@right.script(fires=False)
def test_an_inlined_helper_still_raises():
    inherits = njit(inline="always")(lambda a, b: a / b)
    asks = njit(inline="always", error_model="python")(lambda a, b: a / b)
    caller = njit(error_model="numpy")(lambda a, b, c: inherits(a, b) + asks(a, c))

    def run():
        for divisors in ((0j, 1j), (1j, 0j)):
            with pytest.raises(ZeroDivisionError):
                caller(1j, *divisors)
        return caller(1j, 2j, 4j)

    return run


def test_arrays_in_an_inlined_helper_and_numbers_in_an_inner_function():
    helper = njit(inline="always")(lambda a, b: a / b + 1)

    def kernel(a, b):
        def first():
            return a[0] / b[0]

        return helper(a, b), first()

    with np.errstate(all="ignore"):
        expected = TOPS / BOTTOMS + 1, TOPS[0] / BOTTOMS[0]
    np.testing.assert_equal(njit(error_model="numpy")(kernel)(TOPS, BOTTOMS), expected)


test_the_advice = advice("numba/complex_quotient__by_zero", ("a[0] / b[0]", "np.divide(a[0], b[0])"))
