import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


several_arrays = pytest.mark.skipif(numba.version_info.short < (0, 66), reason="Numba refuses the subscript")


RULE = "numpy-advanced-indexing"


def inputs():
    return [np.arange(27).reshape(3, 3, 3), np.array([2, 0]), np.array([True, False, True])]


def test_a_new_axis_keeps_an_integer_and_an_array_apart():
    def kernel(t, i, mask):
        return t[1, None, i], t[1:, -1, None, mask]

    assert RULE in agree(kernel, inputs).fired


def test_subscripts_that_are_right_are_left_alone():
    def kernel(t, i, mask):
        t[0, mask] = -1
        return t[None, :, i], t[i, 1, None], t[0, None, 1:]

    assert RULE not in agree(kernel, inputs).fired


@several_arrays
def test_axes_come_in_numpys_order():
    def kernel(t, i, mask):
        return t[0, :, mask], t[i, i, None], t[None, 0, :, i], t[:, i, ..., i], t[i.reshape(1, 2), None]

    agree(kernel, inputs)


@several_arrays
def test_a_store_from_the_array_itself():
    def kernel(t, i, mask):
        t[0, :, mask] = t[0, 1:]

    agree(kernel, inputs)


@several_arrays
def test_a_mask_is_paired_with_other_arrays():
    def kernel(t, i, mask):
        t[mask, i] = -1
        t[1, mask, mask] = -2

    compiled = agree(kernel, inputs).function
    with pytest.raises(IndexError, match="boolean index"):
        compiled(*inputs()[:2], np.array([True, False, False, True]))


@right((np.ones((2, 2, 2)), np.array([1])))
def test_a_store_of_one_value_needs_no_order_of_axes(t, i):
    t[1, None, i] = 5.0
    return t[0, None, i]


test_the_advice = advice(
    "numba/advanced_index__mask_and_integer",
    ("table[:, 1, None, mask]", "table[:, 1][:, mask].T[:, :, None]"),
)
