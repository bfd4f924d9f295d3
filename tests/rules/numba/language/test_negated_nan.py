import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_negation_flips_the_sign_of_nan_and_zero():
    agree(lambda x: (np.signbit(-np.nan), np.signbit(-x)), lambda: [0.0], lambda: [-np.nan])


@right((np.array([0.0, -0.0, 2.5, np.inf]),))
def test_negated_numbers(v):
    return -v[0], -v[1], -v[2], -v[3], np.isnan(-np.nan)


test_the_advice = advice("numba/negated_nan__sign_bit", ("-np.nan", "np.copysign(np.nan, -1.0)"))
