import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_kron_of_a_mask_keeps_the_values():
    pytest.importorskip("scipy")
    agree(lambda a, b: np.kron(a, b), lambda: [np.array([True, False]), np.array([2, 3])])


def test_a_search_from_the_right_passes_every_nan():
    def kernel(edges, x):
        return np.searchsorted(edges, x, side="right")

    edges = np.float32([1, 2, np.nan])
    agree(kernel, lambda: [edges, np.float32("nan")], lambda: [edges, np.float32(2)])


def test_a_sum_of_bytes_is_wide_unless_it_names_a_type():
    agree(lambda v: (np.sum(v, axis=0), v.sum(0, np.uint8)), lambda: [np.full(3, 200, np.uint8)])


def test_a_string_that_may_be_none_on_either_side():
    def kernel(n):
        one, other = "a" if n & 1 else None, "a" if n & 2 else None
        return one != "a", "b" != other  # noqa: SIM300

    agree(kernel, *(lambda n=n: [n] for n in range(4)))
