import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="promoted-kron"):
        yield


def test_kron_of_a_mask_keeps_the_values():
    pytest.importorskip("scipy")
    agree(lambda a, b: np.kron(a, b), lambda: [np.array([True, False]), np.array([2, 3])])
