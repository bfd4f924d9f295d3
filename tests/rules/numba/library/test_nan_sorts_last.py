from math import nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_a_search_from_the_right_passes_every_nan():
    def kernel(edges, x):
        return np.searchsorted(edges, x, side="right")

    edges = np.float32([1, 2, np.nan])
    agree(kernel, lambda: [edges, np.float32("nan")], lambda: [edges, np.float32(2)])


@right((np.float32([1, 2, 2, 5]), 2))
def test_a_search_among_numbers(edges, x):
    return np.searchsorted(edges, x), np.searchsorted(edges, np.float32(x), side="right")


@right((np.array([2, nan, 2, -0.5]),), callers=False)
def test_one_nan_stays(a):
    return np.unique(a)


test_the_advice = advice(
    "numba/unique_nan__missing_labels",
    ("np.unique(labels)", "np.append(np.unique(labels[~np.isnan(labels)]), labels[np.isnan(labels)][:1])"),
)
