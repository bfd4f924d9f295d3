import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_a_sum_converts_each_item():
    same(lambda m: (np.sum(m, dtype=np.int64), m.sum(dtype=np.int32)), (np.array([[2.5, -1.5], [0.9, 0.9]]),))


@right((np.array([[2.5, 1.0], [0.25, 2.0**40]]).T,))
def test_items_of_one_sign(m):
    return m.sum(dtype=np.int64)


test_the_advice = advice("numba/sum_dtype__both_signs", ("values, dtype=np.int64", "values.astype(np.int64)"))
