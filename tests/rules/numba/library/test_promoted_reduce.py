import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = [pytest.mark.host("numba"), pytest.mark.filterwarnings("ignore:ufunc.reduce")]


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="promoted-reduce"):
        yield


add = numba.vectorize(["int64(int64, int64)"], identity=0)(lambda a, b: a + b)


def test_reduce_works_in_the_functions_own_type():
    same(lambda a: (add.reduce(a, axis=0), add.reduce(a, 1)), [np.full((9, 3), 200, np.uint8)])


test_the_advice = advice("numba/reduce_type__column_totals", ("axis=0", "axis=0, dtype=np.int64"))
