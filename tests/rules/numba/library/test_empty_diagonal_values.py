import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_a_diagonal_is_filled_only_if_there_are_values():
    def kernel(values):
        m = np.ones((3, 3))
        np.fill_diagonal(m, values)
        return m

    same(kernel, (np.array([5.0, 6.0]),), (np.array([5.0])[:0],))


@right((np.ones((3, 3)), np.array([5.0, 6.0])))
def test_values_that_repeat(m, values):
    np.fill_diagonal(m, values)
    return m


test_the_advice = advice(
    "numba/empty_diagonal__no_values",
    (
        "    np.fill_diagonal(m, values[:0])",
        "    if len(values[:0]):\n        np.fill_diagonal(m, values[:0])",
    ),
)
