from enum import Enum
from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


class Side(Enum):
    LEFT, RIGHT = 1, 2


@pytest.mark.parametrize("pair", [tuple(Side), ([1], [1])])
def test_is_looks_inside_an_optional(pair):
    def kernel(x, y, i, j):
        a = None if i == 0 else x if i == 1 else y
        b = None if j == 0 else x if j == 1 else y
        return a is x, y is a, a is not x, a is b, a is not b, a is None

    same(kernel, *((*pair, i, j) for i, j in product(range(3), repeat=2)))


def test_pythons_own_booleans_are_identical():
    def kernel(key):
        flags = {1: True, 2: False}
        flags[3] = not key
        chosen = None if key == 1 else key in flags
        return flags.get(key) is True, flags.get(key) is not False, chosen is True, chosen is flags.get(key)

    same(kernel, *zip(range(4)))


@pytest.mark.parametrize("x", [1, np.zeros(2)])
def test_two_nones_are_identical(x):
    same(lambda x, i, j: (x if i else None) is (x if j else None), (x, 0, 0), (x, 1, 0), (x, 0, 1))


@right((np.ones(2), 1000.5, True), (np.ones(2), 1000.5, False))
def test_equal_values_that_are_not_identical(a, x, is_there):
    view, number, flag = a[:] if is_there else None, x * 1 if is_there else None, False if is_there else None
    return view is a, number is x, flag is True


@right((np.array([True]), np.True_), callers=False)
def test_a_boolean_of_numpys_is_not_true(mask, given):
    item, argument, flags = mask[0] if len(mask) else None, given if len(mask) else None, {1: mask[0]}
    return item is True, argument is not True, flags.get(1) is True


@numba.extending.register_jitable
def mark(flags, mask):
    flags[1] = mask[0]


@right((np.array([True]),), callers=False)
def test_a_dict_that_a_helper_fills(mask):
    flags = {0: False}
    mark(flags, mask)
    return flags.get(1) is True


@right((np.array([True]),), callers=False)
def test_a_dict_of_pairs(mask):
    pairs = [(1, mask[0])]
    return dict(pairs).get(1) is True


test_the_advice = advice("numba/optional_is__flag_in_a_table", ("is True", "== True"))
