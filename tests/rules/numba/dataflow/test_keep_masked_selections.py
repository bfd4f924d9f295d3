from functools import reduce

import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, vector

pytestmark = pytest.mark.host("numba")
RULE = "keep-masked-selections"


def inputs():
    return [vector(), vector() + 1.0, vector() > 5.0]


def changed_in_a_loop(a, b, mask):
    saved = b[mask]
    for i in range(len(b)):
        b[i] = -1.0
    a[mask] = saved


def mask_moved(a, b, mask):
    saved = b[mask]
    mask[1], mask[2] = mask[2], mask[1]
    a[mask] = saved


def reduced(a, b, mask):
    saved = b[mask]
    b[1] = 100.0
    return reduce(lambda x, y: x + y, saved, 0.0)


@pytest.mark.parametrize("kernel", [changed_in_a_loop, mask_moved, reduced])
def test_the_selection_is_what_it_was(kernel):
    assert RULE in agree(kernel, inputs, parallel=True).fired


def test_a_plain_masked_assignment_stays_parallel():
    def kernel(a, b, mask):
        a[mask] = b[mask]

    compiled = agree(kernel, inputs, parallel=True)
    assert compiled.loops == 1
    assert RULE not in compiled.fired


@right(inputs, parallel=True, allocates="the selection, which NumPy makes too")
def test_a_change_outside_the_selection(a, b, mask):
    saved = b[mask]
    b[2] = -1.0
    a[mask] = saved


test_the_advice = advice("numba/parfor_mask__selection_changed", ("t = b[m]", "t = b[m].copy()"))
