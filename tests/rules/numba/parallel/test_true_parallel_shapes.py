import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

import kshim
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, counting, vector

pytestmark = pytest.mark.host("numba")


def shrinking(a, b, n):
    steps = 0
    while len(a) > 1 and steps < 20:
        a += a
        a, steps = a[1:] * 2, steps + 1
    return a, steps


def growing_size(a, b, n):
    total = 0.0
    for _ in range(3):
        before = np.ones(n)
        n = n * 2
        total += before.sum() + len(before)
    return total


def shorter_first(a, b, n):
    if len(a) > len(b):
        a, b = b, a
    a[a > 3] = 1
    return a, len(a), b.shape


def shape_in_a_variable(a, b, n):
    shape, total = a.shape, 0.0
    for _ in range(2):
        total += np.ones(shape).sum()
        shape = b.shape
    return total


def open_sizes(a, b, n):
    rows, total = a.reshape((-1, n)), 0.0
    for i in prange(len(rows)):
        total += rows[i, 0]
    return total, a.reshape(2 - n, 3).shape, np.reshape(a, (-1, 1)) + b


def changing_columns(a, b, n):
    m, total = a.reshape(4, 3), 0.0
    known, hidden = np.ones((4, 1)), np.ones((1, 3))
    for k in range(3):
        total += (m * known * hidden).sum()
        known, hidden = (m[:, k] * 2).reshape(-1, 1), np.clip(hidden + 1, 0.0, 3.0)
    return total


def off_the_diagonal(a, b, n):
    turned = np.transpose(a.reshape(2, 2, 3), axes=(0, 2, 1))
    return np.eye(2, n).shape, np.diag(b, 1) + np.diag(b, k=-1), len(np.diag(np.eye(n), 1)), turned.shape


@pytest.mark.parametrize(
    "kernel",
    [
        shrinking,
        growing_size,
        shorter_first,
        shape_in_a_variable,
        open_sizes,
        changing_columns,
        off_the_diagonal,
    ],
)
def test_shapes_are_the_interpreters(kernel):
    agree(kernel, lambda: [vector(12), vector(3), 3], parallel=True)


def test_each_attribute_has_its_own_shape():
    @numba.experimental.jitclass([("items", numba.float64[:])])
    class Bag:
        def __init__(self, n):
            self.items = np.ones(n)

        def grow(self):
            self.items = np.ones(len(self.items) + 1)

    def kernel():
        bags = [Bag(2), Bag(5)]
        bag = bags[0]
        sizes = [len(bag.items), len(bags[1].items)]
        first = len(bag.items)
        bag.grow()
        second = len(bag.items)
        bag.items = np.ones(7)
        return sizes, first, second, bag.items.sum()

    assert numba.njit(parallel=True)(kernel)() == ([2, 5], 2, 3, 7)


def steady(u, v):
    for _ in range(3):
        u = u + 2 * v
        v = v - u
    return u, v


def through_a_call(u, v):
    for _ in range(3):
        u = np.cumsum(u)
        w = u * 2
        v = v + w
    return u, v


def reshaped(u, v):
    n = int(u[0]) - 1
    x, y = u.reshape(n, 2) * 2, np.ones((n, 2)) + 1
    return x.sum() + y.sum()


@pytest.mark.parametrize("kernel", [steady, through_a_call, reshaped])
def test_loops_fuse_as_before(kernel):
    def make():
        return [vector(), vector()]

    with kshim.configured(disable="true-parallel-shapes"):
        before = agree(kernel, make, parallel=True).loops
    after = agree(kernel, make, parallel=True)
    assert after.loops == before
    assert ("true-parallel-shapes" in after.fired) == (kernel is not steady)


@right((counting(4, 3),), parallel=True)
def test_a_transposed_row_still_broadcasts(m):
    return np.transpose(np.ones((1, 4)), axes=(1, 0)) + m


test_the_advice = advice("numba/parallel_shape__third_differences", ("njit(parallel=True)", "njit"))
