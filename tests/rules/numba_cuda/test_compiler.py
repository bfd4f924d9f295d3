"""The rules for numba-cuda's copy of Numba's compiler. Without a GPU, the kernels are only compiled."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kshim import journal
from tests.gpu import MARKS, gpu, numbers

pytestmark = MARKS


def nonlocal_sum(m):
    k = m[0, 0]

    def tick():
        nonlocal k
        k += 10
        return 1

    m[0, 0] = k + tick()


def nonlocal_assigned_twice(m):
    k = m[0, 0]

    def step():
        nonlocal k
        k += 1
        k *= 3

    step()
    m[1, 1] = k


def rows(m):
    def value():
        return 7.0

    j = int(m[0, 0])
    for row in m:
        row[j] = value()


def view_in_tuple(m):
    def value():
        return 7.0

    j = int(m[0, 0])
    pair = (m[0], m[1])
    pair[j][j] = value()


def flat_read(m):
    m[0, 0] = m[1].flat[-1]


def flat_write(m):
    m[1].flat[-int(m[0, 1])] = 0.0


def flat_of_stepped_view(m):
    m[0, 0] = m[1:, ::2].flat[-2]


def plain(m):
    def twice(x):
        return 2 * x

    m[0, 0] = twice(m.flat[4])


FLAGS = 14


def pruned(m):
    bits = FLAGS & 6
    if bits:
        m[0, 0] = bits


PROGRAMS = {
    nonlocal_sum: "cuda-ordered-nonlocals",
    nonlocal_assigned_twice: "cuda-ordered-nonlocals",
    rows: "cuda-keep-aliased-stores",
    view_in_tuple: "cuda-keep-aliased-stores",
    flat_read: "cuda-negative-flat-index",
    flat_write: "cuda-negative-flat-index",
    flat_of_stepped_view: "cuda-negative-flat-index",
    plain: None,
    pruned: None,
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_only_the_rule_that_is_needed_fires(program):
    from numba import cuda, float64

    with journal.listening() as events:
        cuda.compile_ptx(program, (float64[:, ::1],), cc=(8, 0))
    rule = PROGRAMS[program]
    assert {(e.rule, e.action, e.kernel) for e in events} == (
        {(rule, "fired", f"{__name__}.{program.__name__}")} if rule else set()
    )


def test_the_store_reaches_the_ptx():
    from numba import cuda, float64

    seven = np.float64(7).view(np.uint64)
    ptx = cuda.compile_ptx(rows, (float64[:, ::1],), cc=(8, 0))[0]
    assert str(seven) in ptx or f"{seven:X}" in ptx


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_kernel_does_what_python_does(program):
    cuda, want = gpu(), numbers(3, 3)
    device = cuda.to_device(want)
    cuda.jit(program)[1, 1](device)
    program(want)
    assert_array_equal(device.copy_to_host(), want)
