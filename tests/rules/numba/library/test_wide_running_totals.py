import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="wide-running-totals"):
        yield


@pytest.mark.parametrize("kind", [np.uint8, np.uint32])
def test_running_totals_are_wide(kind):
    def kernel(m):
        return m.cumsum(), np.cumprod(m[0]), np.nancumsum(m), np.nancumprod(m[0])

    m = np.full((2, 2), np.iinfo(kind).max, kind)
    # Numba types its functions that skip NaN in its own way.
    totals = same(kernel, (m,), types=False)(m)
    assert [each.dtype for each in totals[:2]] == [np.uint64] * 2


@pytest.mark.skipif(numba.version_info.short >= (0, 67), reason="Numba's own total is wide")
def test_a_function_that_needs_a_narrow_running_total_still_compiles():
    with pytest.warns(kshim.KshimWarning, match="wide-running-totals"):
        totals = numba.njit("uint8[:](uint8[:])")(lambda a: np.cumsum(a))
    assert totals(np.array([1, 2], np.uint8)).tolist() == [1, 3]


test_the_advice = advice(
    "numba/narrow_total__bytes",
    ("    return np.cumsum", "    counts = counts.astype(np.uint64)\n    return np.cumsum"),
)
