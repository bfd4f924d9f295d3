import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="promoted-kron"):
        yield


def test_kron_of_a_mask_keeps_the_values():
    pytest.importorskip("scipy")
    agree(lambda a, b: np.kron(a, b), lambda: [np.array([True, False]), np.array([2, 3])])


test_the_advice = advice(
    "numba/kron_type__pattern_of_weights", ("kron(pattern,", "kron(pattern.astype(weights.dtype),")
)
