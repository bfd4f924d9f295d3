import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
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
