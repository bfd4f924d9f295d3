import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="promoted-clip"):
        yield


def test_clip_of_integers_into_floats():
    same(lambda a, high: np.clip(a, 0.5, high), (np.arange(4), 2.5))


test_the_advice = advice(
    "numba/clip_type__fractional_limits",
    ("np.clip(counts, 0.5, 2.5)", "np.minimum(np.maximum(counts, 0.5), 2.5)"),
)
