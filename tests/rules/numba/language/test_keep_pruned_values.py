import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

import kshim
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, vector

pytestmark = pytest.mark.host("numba")
RULE = "keep-pruned-values"

HI, LO, HALF = 9, 4, 0.5
FIRST, OTHERS = (None, 0), (1, 2)


def fraction(z):
    return z * ((HI * HALF) or 100)


def truth(z):
    bigger = HI > LO
    return str(bigger) if bigger else ""


@pytest.mark.parametrize("kernel", [fraction, truth])
def test_the_value_survives(kernel):
    got = njit(kernel)(2)
    assert (type(got), got) == (type(kernel(2)), kernel(2))


def test_a_flag_that_is_combined_with_a_mask():
    def kernel(a, weights):
        is_plain = weights is None
        if is_plain:
            a = a + 1
        return a[(a > 2) & is_plain]

    agree(kernel, lambda: [np.arange(4.0), None])


def test_a_branch_that_cannot_be_typed_is_still_pruned():
    def kernel(z, extra):
        absent = extra is None
        if absent:
            return z + absent
        return z + extra

    with kshim.configured(enable=RULE):
        agree(kernel, lambda: [2, None])


def test_none_is_found_only_in_a_tuple_that_has_it():
    def kernel(axis):
        found = 1 if axis in FIRST else 0
        if axis in OTHERS:
            found += 100
        return found

    agree(kernel, lambda: [None])


@right((vector(), None), fires=False)
def test_a_truth_value_in_arithmetic(a, weights):
    is_plain = weights is None
    if is_plain:
        a = a + 1
    return np.float32(a[0]) * is_plain, ~is_plain, (a[0] > 1) & is_plain == 1


@right((vector(), None), fires=False, callers=False)
def test_a_truth_value_in_a_tuple_of_integers(a, weights):
    is_plain = weights is None
    if is_plain:
        a[0] = 0
    for k in (is_plain, 2):
        a[k + 0] += 1


@njit
def with_flag(x, weights):
    is_plain = weights is None
    if is_plain:
        x += 1
    return x, is_plain


@right((5, None), fires=False, callers=False)
def test_a_truth_value_that_starts_a_container_or_reaches_a_caller(n, weights):
    is_plain = weights is None
    if is_plain:
        n += 1
    facts, counts = {"plain": is_plain}, [is_plain | False] * 2
    facts["n"] = counts[0] = n
    x, flag = with_flag(n, weights)
    return facts["n"], counts[0], x * (2.0, 3.0)[flag]


@right((np.ones(2, np.float32), None), fires=False, callers=False)
def test_a_truth_value_that_serves_as_a_number(a, weights):
    is_plain = weights is None
    if is_plain:
        a[0] = 2
    is_weighted = weights is not None
    if is_weighted:
        a[0] = 3
    table = {}
    a[0] = -int(((~np.full(2, is_weighted) & (a > 0)) * np.uint8(3)).sum())
    table[is_plain & (a[0] > 0)] = 1
    a[1] = 6 & ~(is_plain & (len(a) > 0))
    return isinstance(is_plain, int), np.full(4, is_plain).max() + a[0], [key * a[0] for key in table]


GAIN, LOSS, TOLERANCE = 2.5, 1.5, np.float64(1e-3)


@right.script(fires=False)
def test_a_constant_that_equals_one():
    @njit
    def kernel(a, pixels):
        net, is_active = GAIN - LOSS, TOLERANCE > 0
        if net:
            a = a * net
        return a, (pixels * is_active).sum() if is_active else 0

    return lambda: kernel(np.ones(2, np.float32), np.ones(2, np.uint8))


test_the_advice = advice(
    "numba/prune__const_or_default",
    ("((HI - LO) or 100)", "SPAN"),
    ("LO = 4\n", "LO = 4\nSPAN = (HI - LO) or 100\n"),
)
