import sys

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("value", [0, 7, -0.0, np.nan, "", "text"])
def test_a_double_negation_is_a_bool(value):
    result = numba.njit(lambda x: (not not x, 3 if not not x else 4))(value)  # noqa: SIM208
    assert result[0] is bool(value) and result[1] == (3 if value else 4)


def test_tests_of_truth_are_left_alone():
    assert agree(lambda x, y: (x or y, x and y, not x, 1 if y else 2), lambda: [0, 5]).fired == set()


@pytest.mark.skipif(sys.version_info < (3, 13), reason="with older bytecode, Numba raises for None")
def test_a_value_that_may_be_none():
    kernel = numba.njit(lambda x: not not (x if x >= 0 else None))  # noqa: SIM208
    assert [kernel(x) for x in (-1, 0, 5)] == [False, False, True]


@right((True, 0))
def test_a_double_negation_of_a_bool(flag, n):
    return not not flag, not n  # noqa: SIM208


test_the_advice = advice("numba/to_bool__count_nonzero", ("+= not not x", "+= bool(x)"))
