from math import nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("kind", [np.bool_, np.uint8, np.int32, np.int64, np.uint64, np.float32])
def test_only_an_equal_number_is_in_a_set(kind):
    def kernel(a, number):
        return number in set(a), (number, 1) not in {(a[1], 1)}

    members = np.array([0, 1, -1]).astype(kind)
    compiled = numba.njit(kernel)
    for number in [0, 1, 2, -1, 255, 257, 2**32 + 1, 1.0, 1.5, -0.0, -0.5, 1e30, np.nan, np.inf]:
        assert compiled(members, number) == kernel(members.tolist(), number), number


def test_a_set_of_one_constant():
    def kernel(number):
        return number in {True}, number in {False}, number in {1}, 1.5 in {1}, 2 in {True}

    same(kernel, *[(each,) for each in (0, 1, 2, 0.0, 0.5, 1.0, 1.5, 2.0, 1e30, nan, np.uint64(1))])


def test_a_set_or_a_number_that_may_be_none():
    def kernel(is_there):
        members, number = ({1, 2}, 1.5)
        return 1.5 in (members if is_there else None), (number if is_there else None) in members

    same(kernel, (True,))


@right((2.0, np.uint64(7)), (nan, np.uint64(2)), (-1e30, np.uint64(2**63)))
def test_numbers_that_a_conversion_does_not_turn_into_members(real, unsigned):
    members = {1, 2}
    return real in members, unsigned in members


@right((2,))
def test_an_integer_whose_float_is_too_large_to_convert_back(n):
    members = {np.float32(1), np.float32(n)}
    largest = np.int32(2147483647)
    if largest in members:
        return 7
    return n


test_the_advice = advice("numba/set_member__fraction", ("{1, 2}", "{1.0, 2.0}"))
