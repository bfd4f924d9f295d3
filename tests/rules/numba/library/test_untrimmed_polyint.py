from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_polyint_keeps_its_last_zeros():
    polyint = np.polynomial.polynomial.polyint
    calls = product(map(np.array, ([2.0, 0.0], [0.0], [0.0, 0.0], [1.0, 3.0])), (0, 1, 2))
    same(lambda c, m: polyint(c, m), *calls)


@right((np.array([1.0, 0.0, 3.0]), 2), (np.array([0.0]), 1))
def test_coefficients_that_numba_does_not_trim(c, m):
    return np.polynomial.polynomial.polyint(c, m)


@right((np.array([2.0, 0.0]), 1), (np.array([1, 0, 0]), 3), (np.array([1j, 0], "c8"), 0))
def test_a_coefficient_before_the_trimmed_ones(c, m):
    return np.polynomial.polynomial.polyint(c, m)[m]


test_the_advice = advice(
    "numba/polyint_length__padded_coefficients",
    (
        "    return len(polyint(coefficients))",
        "    found, whole = polyint(coefficients), np.zeros(len(coefficients) + 1)\n"
        "    whole[: len(found)] = found\n"
        "    return len(whole)",
    ),
)
