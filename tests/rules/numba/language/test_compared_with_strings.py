import enum
from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


NAMES = np.array(["elm", "oak"])


@right((NAMES, np.ones(2)), allocates="the items are compared, as in NumPy")
def test_comparisons_that_find_nothing(names, v):
    return np.where(names == "ash", 1, 2).max(), 1 if v.dtype == "int8" else 2


@right((NAMES, False), fires=False, callers=False)
def test_a_result_that_would_get_another_type(names, compare):
    return names == "elm" if compare else False


def test_arrays_and_dtypes_are_compared_with_strings():
    agree(
        lambda names, v: (
            np.where(names == "elm", 1, 2).sum(),
            np.where(names != "oak", 1, 2).min(),
            v.dtype == "f8",
        ),
        (NAMES, np.ones(1)),
    )


class Tree(str, enum.Enum):
    OAK = "oak"


def test_a_dtype_and_an_enum_are_compared_by_name():
    def kernel(a, name):
        return (
            a.dtype == "f8",
            a.dtype != "int32",
            a.dtype == name,
            a.dtype == "elm",
            name == Tree.OAK,
            len(a) == name,
        )

    agree(kernel, *product([np.ones(1), np.ones(1, np.int32)], ["float64", "<i4", "oak"]))


class Coded(str, enum.Enum):
    def __new__(cls, text, code):
        member = str.__new__(cls, text)
        member._value_ = code
        return member

    OAK = "oak", "o"


class Aloof(str, enum.Enum):
    OAK = "o"
    __hash__ = str.__hash__

    def __eq__(self, other):
        return self is other


@right(("o",), fires=False)
def test_members_that_are_not_equal_to_their_values(name):
    return name == Coded.OAK, name != Coded.OAK, name == Aloof.OAK


def test_no_string_is_made_of_an_item():
    kernel = numba.njit(lambda names, name: np.where(names == name, 1, 0).sum())
    assert kernel(NAMES, "oak") == 1
    assert "_empty_string" not in kernel.inspect_llvm(kernel.signatures[0])


@right((NAMES[:1], np.ones(5)), (NAMES, np.ones(2)), fires=False, parallel=True)
def test_a_comparison_that_a_parallel_loop_would_not_broadcast(names, v):
    return (v * (names != "ash")).sum() + (v * ((names != "fir") & True)).sum()


@numba.njit(parallel=True)
def weighted(mask, v):
    return (v * mask).sum()


@right((NAMES[:1], np.ones(5)), fires=False, promised="what the interpreter gives with no compiled helper")
def test_a_comparison_that_reaches_a_parallel_helper(names, v):
    kept = numba.typed.List()
    kept.append(names != "fir")
    return weighted(names != "ash", v) + weighted(kept[0], v)


def test_a_helper_gets_what_a_comparison_has_selected():
    kernel = numba.njit(lambda names, v: weighted(np.any(names == "elm"), v * (names == "elm")))
    assert kernel(NAMES, np.ones(2)) == 1


def test_a_parallel_function_reduces_a_comparison():
    kernel = numba.njit(lambda names, v: (v * np.any(names == "elm")).sum(), parallel=True)
    assert kernel(NAMES, np.ones(3)) == 3


test_the_advice = advice("numba/string_comparison__dtype", ('== "float64"', '== np.dtype("float64")'))
