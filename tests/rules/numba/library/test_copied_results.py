import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_results_share_memory_where_numpys_do():
    def kernel(m):
        return np.resize(m, 2), np.nan_to_num(m), np.nan_to_num(m, False)

    m = np.arange(12).reshape(3, 4)
    for got, want in zip(numba.njit(kernel)(m), kernel(m), strict=True):
        assert (got.tolist(), np.shares_memory(got, m)) == (want.tolist(), np.shares_memory(want, m))


@right((np.arange(6).reshape(2, 3).T,), allocates="NumPy copies too")
def test_results_that_are_only_read(m):
    return np.resize(m[0], 5), np.nan_to_num(m) + 1


@right((np.arange(4), 0), callers=False, allocates="it copies, as NumPy does")
def test_a_later_error_leaks_no_argument(a, k):
    return np.nan_to_num(a)[0] + 1 // k + a[0]


@right((np.arange(4.0), 0), (np.ones((2, 2)), (0, 3)))
def test_a_result_with_no_items(a, shape):
    return np.resize(a, shape).shape


@right((np.ones(4), -1), callers=False)
def test_a_caught_error_holds_no_argument(a, size):
    try:
        return np.resize(a, size).sum()
    except Exception:
        return -1


test_the_advice = advice("numba/uncopied_result__resized", ("2)[0]", "2).copy()[0]"))
