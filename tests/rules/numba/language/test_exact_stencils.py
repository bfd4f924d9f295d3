"""Stencils against the interpreter, which runs the kernel once for each cell."""

import sys
from contextlib import suppress

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from kshim.core import journal
from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")

A = np.array([1.0, 9.0, 2.0, 7.0, 4.0, 3.0, 8.0])
GRID = np.arange(20.0).reshape(4, 5) ** 2 % 7


class Around:
    """An array as seen from one cell."""

    def __init__(self, array, cell):
        self.array, self.cell = array, cell

    def __getitem__(self, index):
        parts = index if isinstance(index, tuple) else (index,)
        return self.array[tuple(map(self.shifted, parts, self.cell))]

    @staticmethod
    def shifted(part, at):
        if not isinstance(part, slice):
            return part + at if part + at >= 0 else sys.maxsize
        stop = None if part.stop is None or part.stop + at < 0 else part.stop + at
        return slice(part.start + at, stop, part.step)


def interpreted(kernel, reach, *args):
    result = np.zeros(args[0].shape)
    for cell in np.ndindex(result.shape):
        if all(-low <= at < n - high for at, n, (low, high) in zip(cell, result.shape, reach, strict=True)):
            # A cell whose read leaves the array is border too.
            with suppress(IndexError):
                result[cell] = kernel(*(Around(x, cell) if np.ndim(x) else x for x in args))
    return result


def in_parallel(stencil):
    return numba.njit(parallel=True)(lambda a, b, w: stencil(a, b, w))


def sliced(a, b, w):
    return a[-2:3:2].sum() + 10 * b[2:-3:-2][-1] + 100 * a[-1:].sum()


def chosen(a, b, w):
    k = 1
    if a[0] > w:
        w, k = a[0], -2 * k
    source = a if a[0] > 4 else b
    for each in (a, b):
        w += each[0]
    return source[k] + w + 0 * a[1]


def chosen_cell(a, b, w):
    cell = (0, 1)
    if a[0, 0] > w:
        cell = (-1, 0)
    return b[cell]


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize(
    ("kernel", "array", "reach", "is_given"),
    [
        (sliced, A, ((-2, 2),), True),
        (chosen, A, ((0, 1),), False),
        (chosen_cell, GRID, ((-1, 0), (0, 0)), False),
    ],
)
def test_each_cell_is_what_the_kernel_says(kernel, array, reach, is_given, parallel):
    stencil = numba.stencil(kernel, **({"neighborhood": reach} if is_given else {}))
    args = array, array * 10, 3.0
    got = (in_parallel(stencil) if parallel else stencil)(*args)
    np.testing.assert_array_equal(got, interpreted(kernel, reach, *args))


@pytest.mark.parametrize("parallel", [False, True])
def test_a_cell_whose_read_leaves_the_array_keeps_the_value_of_out(parallel):
    stencil = numba.stencil(chosen_cell)
    run = numba.njit(parallel=parallel)(lambda a, out: stencil(a, a, 99.0, out=out))
    want = np.full(GRID.shape, -1.0)
    want[1:, :-1] = GRID[1:, 1:]
    np.testing.assert_array_equal(run(GRID, np.full(GRID.shape, -1.0)), want)


def test_a_computed_offset_may_leave_the_inferred_neighbourhood():
    def kernel(a, n):
        k = 0
        if a[0] > 3:
            k = n
        return a[k] + a[1]

    stencil = numba.stencil(kernel)
    run = numba.njit(lambda a, n: stencil(a, n))
    for n in 1, 2, -3:
        np.testing.assert_array_equal(run(A, n), interpreted(kernel, ((0, 1),), A, n))


@numba.stencil(standard_indexing=("table",))
def wary(a, other, table, wide):
    if wide:  # noqa: SIM108
        step = 2
    else:
        step = 1
    source = other if wide else a
    far = source[3] if wide else 0.0
    return a[step] + far + (a if wide else table)[1]


@right.script
def test_offsets_and_arrays_that_are_never_chosen():
    @numba.njit(parallel=True)
    def rows(m):
        out = np.empty_like(m)
        for i in numba.prange(len(m)):
            out[i] = row(m[i])
        return out

    row = numba.njit(lambda a: wary(a, a[:1], a, False))
    return lambda: (row(A), rows(GRID))


def test_one_array_is_indexed_in_both_ways_and_a_short_one_is_all_border():
    @numba.stencil(standard_indexing=("w",), cval=-5.0)
    def kernel(a, b, w):
        return a[0] + b[3] * w[1]

    run = numba.njit(parallel=True)(lambda a, b: kernel(a, b, b))
    np.testing.assert_array_equal(run(A, A), [*(A[:-3] + A[3:] * A[1]), -5, -5, -5])
    np.testing.assert_array_equal(run(A[:2], A[:2]), [-5, -5])


def test_a_wider_out_keeps_its_dtype_and_cval():
    kernel = numba.stencil(lambda a: int(a[1]), cval=0.5)
    run = numba.njit(parallel=True)(lambda a, out: kernel(a, out=out)[-2:])
    np.testing.assert_array_equal(run(A, np.zeros(7)), [8, 0.5])


def test_an_ordinary_kernel_is_left_alone():
    def kernel(a):
        window, total = a[-1:2], 0.0
        for k in range(-1, 2):
            total += a[k]
        return total + window[0]

    with journal.listening() as events:
        got = numba.stencil(kernel, neighborhood=((-1, 1),))(A)
    np.testing.assert_array_equal(got, interpreted(kernel, ((-1, 1),), A))
    assert "exact-stencils" not in {event.rule for event in events}


test_the_advice = advice(
    "numba/stencil_kernel__every_other_neighbour", ("a[-2:3:2].sum()", "a[-2] + a[0] + a[2]")
)
