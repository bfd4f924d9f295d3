import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_the_prange_index_stays_unsigned_until_asked():
    def kernel(n):
        out = np.zeros(n)
        for i in prange(n):
            out[i] = -i
        return out

    assert numba.njit(parallel=True)(kernel)(3)[1] > 0
    with kshim.configured(enable="signed-prange-index"):
        agree(kernel, (3,), parallel=True)


test_the_advice = advice("numba-documented/prange_unsigned__negated_value", ("= -i", "= -np.int64(i)"))
