import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_nat_sorts_last():
    def kernel(a):
        return np.sort(a), np.argsort(a, kind="mergesort"), np.unique(a), np.median(a)

    same(kernel, *((np.array(a, "m8[s]"),) for a in ([3, "NaT", -1, "NaT", 3] * 5, [2, -5, 9])))


@right((np.array([3, -1, 2**63 - 1, 1 - 2**63, 3], "m8[s]"),))
def test_times_without_nat(a):
    return np.sort(a)


test_the_advice = advice(
    "numba/sorted_nat__missing_duration",
    ("    durations.sort()\n", "    durations = durations[np.argsort(durations.view(np.int64) - 1)]\n"),
)
