import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_histogram_of_a_range_with_no_width():
    same(lambda v, end: np.histogram(v, 2, (3, end)), (np.array([3, 3, 4]), 3), (np.array([3, 3, 4]), 4))


@right((np.float32([0.25, 1.5, 2]), np.float32(2)))
def test_a_range_with_a_width(a, high):
    return np.histogram(a, 2, (np.float32(0), high))


test_the_advice = advice(
    "numba/constant_histogram__flat_signal",
    ("(signal, 3)", "(signal, 3, (signal[0] - 0.5, signal[0] + 0.5))"),
)
