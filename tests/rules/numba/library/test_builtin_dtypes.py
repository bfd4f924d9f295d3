import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="builtin-dtypes"):
        yield


def test_builtin_dtypes():
    def kernel(x):
        return np.full(2, x, int), np.full((1, 1), x, dtype=complex), np.identity(2, bool)

    same(kernel, (2.5,))


test_the_advice = advice("numba/builtin_dtype__full_of_bool", ("level, dtype=bool", "level, dtype=np.bool_"))
