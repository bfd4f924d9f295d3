"""`is` on optional values, and `reduce` of a vectorized function."""

from enum import Enum
from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.rules.numba.kernels import same

pytestmark = [pytest.mark.host("numba"), pytest.mark.filterwarnings("ignore:ufunc.reduce")]


class Side(Enum):
    LEFT, RIGHT = 1, 2


@pytest.mark.parametrize("pair", [(True, False), tuple(Side), (1, 2), (np.zeros(2), np.ones(2)), ([1], [1])])
def test_is_looks_inside_an_optional(pair):
    def kernel(x, y, i, j):
        a = None if i == 0 else x if i == 1 else y
        b = None if j == 0 else x if j == 1 else y
        return a is x, y is a, a is not x, a is b, a is not b, a is None

    same(kernel, *((*pair, i, j) for i, j in product(range(3), repeat=2)))


add = numba.vectorize(["int64(int64, int64)"], identity=0)(lambda a, b: a + b)


def test_reduce_works_in_the_functions_own_type():
    same(lambda a: (add.reduce(a, axis=0), add.reduce(a, 1)), [np.full((9, 3), 200, np.uint8)])


def test_reduce_takes_any_axes_and_one_initial_value():
    block = np.arange(48).reshape(2, 3, 4, 2)
    same(lambda a, axes: add.reduce(a, axes), *product([block], [(1, 2, 3), (3, 0, -2), (0, 1, 2)]))
    same(lambda m: add.reduce(m, axis=(0, 1), initial=5), [block[0, 0]])
