import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="promoted-clip"):
        yield


def test_clip_of_integers_into_floats():
    same(lambda a, high: np.clip(a, 0.5, high), (np.arange(4), 2.5))
