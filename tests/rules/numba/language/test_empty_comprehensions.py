import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("parallel", [False, True])
def test_a_comprehension_over_an_empty_range_is_empty(parallel):
    def kernel(n):
        return np.array([i * 0.5 for i in range(n - 1)]), np.array([i * 0.5 for i in range(2, n)])

    agree(kernel, lambda: [0], lambda: [4], parallel=parallel)


@right((np.array([0, 2, 3], np.uint32), np.ones(3), 0))
def test_a_range_between_unsigned_offsets(indptr, data, i):
    return np.array([data[j] * 2 for j in range(indptr[i], indptr[i + 1])])


def test_an_empty_range_between_unsigned_offsets():
    agree(lambda v: len(np.array([j * 0.5 for j in range(v[1], v[0])])), (np.array([1, 3], np.uint64),))


@right((2, 4), callers=False)
def test_rows_whose_length_is_a_difference_and_a_tuple_with_numbas_name(n, m):
    width = m - 1
    grid = np.array([[i * j for j in range(width)] for i in range(n)])
    size_tuple = (n - m, 2)
    return grid, np.array([i * 0.5 for i in range(n)]), size_tuple


def test_rows_over_an_empty_range():
    def kernel(m):
        width = m - 1
        return np.array([[0.5 * i * j for j in range(width)] for i in range(2)])

    agree(kernel, (0,))


@right((9,), (1,), parallel=True, callers=False)
def test_the_loop_still_fuses_with_one_over_its_array(n):
    return np.array([i * 0.5 for i in range(n - 1)]) * 2


def two_of_one_length(v):
    n = len(v) - 1
    left = np.array([v[i] for i in range(n)])
    right = np.array([-v[i] for i in range(n)])
    return left, right, len(left), right.shape


def beside_a_prange(v):
    n, total = len(v) - 1, 0.0
    items = np.array([v[i] for i in range(n)])
    for i in numba.prange(n):
        total += v[i]
    return items, total


def shorter_in_each_turn(v):
    total = 0.0
    for j in range(3):
        items = np.array([v[i] for i in range(len(v) - j)])
        total += (items + 1).sum() + len(items)
    return total


@pytest.mark.parametrize("kernel", [two_of_one_length, beside_a_prange, shorter_in_each_turn])
def test_loops_fuse_and_may_be_empty(kernel):
    assert agree(kernel, (np.arange(5.0),), (np.zeros(0),), parallel=True).loops == 1


def test_a_negative_length_still_counts_from_the_end_in_a_slice():
    def kernel(w, k):
        n = k - 3
        items = np.array([x * 1.0 for x in range(n)])
        return w[:n] * 2, w[: len(items)] + 1, items

    agree(kernel, (np.arange(5.0), 1), (np.arange(5.0), 5), parallel=True)


def zeros_before(n):
    size = n - 1
    zeros = np.zeros(size)
    return np.array([1.0 for i in range(size)]) + zeros


def ones_after(n):
    return np.array([1.0 for i in range(n - 1)]) + np.ones((n - 1,))


def of_two_variables(n, k=1):
    return np.array([1.0 for i in range(n - k)]) + np.zeros(n - k)


def test_an_array_of_a_known_length_leaves_the_comprehension_empty():
    def kernel(v):
        gaps = np.array([v[i + 1] - v[i] for i in range(len(v) - 1)])
        return gaps, np.zeros(len(v)), np.ones((2, v.shape[0])), np.zeros(gaps.shape) + gaps

    agree(kernel, (np.zeros(0),), (np.arange(4.0),), parallel=True)


@pytest.mark.parametrize("kernel", [zeros_before, ones_after, of_two_variables])
def test_another_array_of_a_negative_size_is_still_refused(kernel):
    compiled = numba.njit(parallel=True)(kernel)
    assert compiled(4).tolist() == kernel(4).tolist()
    with pytest.raises(ValueError, match="negative dimensions"):
        compiled(0)


test_the_advice = advice(
    "numba/negative_comprehension__no_gaps", ("range(len(v) - 1)", "range(max(len(v) - 1, 0))")
)
