import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_isclose_broadcasts_and_takes_unsigned_items():
    column, row = np.array([[1], [200]], np.uint8), np.array([2, 1, 199], np.uint8)
    same(lambda a, b: (np.isclose(a, b, atol=1.0), np.allclose(b[1:2], b[:1], atol=1.0)), (column, row))


@right((np.ones((1, 1)), np.ones((1, 1))))
def test_the_result_keeps_its_type(a, b):
    return np.isclose(a, b)


@right((np.ones((1, 5), np.float32), np.ones(5, np.int16)), (np.ones((1, 1), bool), np.zeros((1, 1))))
def test_items_of_other_types(a, b):
    return np.isclose(a, b, 0.1, 0.0, True)


test_the_advice = advice(
    "numba/isclose_shape__two_matrices", ("np.isclose(a, b)", "np.abs(a - b) <= 1e-8 + 1e-5 * np.abs(b)")
)
