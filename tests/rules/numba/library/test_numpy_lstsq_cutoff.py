import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="numpy-lstsq-cutoff"):
        yield


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="NumPy has Numba's cutoff")
def test_noise_does_not_count_towards_the_rank():
    pytest.importorskip("scipy")
    a = np.ones((400, 2))
    a[::2, 1] += 4e-14
    same(lambda a, b: np.linalg.lstsq(a, b)[2], (a, np.arange(400.0)))


test_the_advice = advice(
    "numba/lstsq_cutoff__collinear_columns",
    ("lstsq(a, b)", "lstsq(a, b, np.finfo(np.float64).eps * max(a.shape))"),
)
