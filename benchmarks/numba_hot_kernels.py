"""Right programs whose inner statement is small, so that a test for overlap would show."""

from __future__ import annotations

import numpy as np
from numba import njit, prange

from benchmarks.numba_kernels import Kernel, many_arrays, many_loops, matrices, vectors

ROWS, LONG = 20_000, 50_000


def tables(count, columns=3, order="C"):
    return lambda: tuple(np.full((ROWS, columns), k + 1.0, order=order) for k in range(count))


def wide(count):
    return lambda: tuple(np.full((3, ROWS), k + 1.0) for k in range(count))


def repeated(inputs, *positions):
    """The same arrays as several arguments."""

    def make():
        arrays = inputs()
        return tuple(arrays[position] for position in positions)

    return make


def row_update(p, v):
    for i in range(len(p)):
        row = p[i]
        row += v[i]


def row_subscript(p, v):
    for i in range(len(p)):
        p[i] += v[i]


def row_ufunc(p, v):
    for i in range(len(p)):
        np.add(p[i], v[i], p[i])


def row_ufunc_in_place(out, p, v):
    for i in range(len(p)):
        np.add(p[i], v[i], out[i])


def rows_of_one_matrix(p):
    for i in range(1, len(p)):
        np.maximum(p[i], p[i - 1], p[i])


def rows_by_iteration(p, v):
    for row, step in zip(p, v):  # noqa: B905
        row -= step


def row_broadcast(p, v):
    first = v[0]
    for i in range(len(p)):
        row = p[i]
        row += first


def column_update(p, v):
    for j in range(p.shape[1]):
        column = p[:, j]
        column += v[:, j]


def columns_of_one_matrix(p):
    for j in range(1, p.shape[1]):
        np.maximum(p[:, j], p[:, j - 1], p[:, j])


def small_blocks(p, v):
    for i in range(len(p) // 2):
        block = p[2 * i : 2 * i + 2]
        block += v[2 * i : 2 * i + 2]


@njit
def _add_to(a, b):
    a += b


def small_helper(p, v):
    for i in range(len(p)):
        _add_to(p[i], v[i])


def forward_difference(a):
    np.subtract(a[1:], a[:-1], a[:-1])


def shift_left(m):
    left = m[:, :-1]
    left -= m[:, 1:]


def shift_up(m):
    top = m[:-1]
    top -= m[1:]


def shift_in_each_row(p):
    for i in range(len(p)):
        np.minimum(p[i, 1:], p[i, :-1], p[i, :-1])


def scatter_rows(p, where):
    for i in range(len(p)):
        p[i][where] = 0


@njit
def _count(counts):
    counts[0] += 1.0
    return 0.5


def expression_beside_a_call(a, counts):
    return a * 2.0 + _count(counts)


def two_stores(x, y, a, b):
    for i in prange(len(a)):
        x[i] = a[i] + 1.0
        y[i] = b[i] - 1.0


def two_stores_in_place(x, y, a, b):
    for i in prange(len(a)):
        x[i] = a[i] + 1.0
        y[i] = b[i] - 1.0


def store_and_sum_in_place(out, a):
    total = 0
    for i in prange(len(a)):
        value = a[i] + 1
        out[i] = value
        total += value
    return total


def grid_in_place(x, y, a, b):
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            x[i, j] = a[i, j] + 1.0
            y[i, j] = b[i, j] - 1.0


def polar(x, y, r, angle):
    for i in prange(len(r)):
        x[i] = r[i] * np.cos(angle[i])
        y[i] = r[i] * np.sin(angle[i])


def leapfrog(x, v, f):
    for i in prange(len(x)):
        v[i] += 0.5 * f[i]
        x[i] += 0.1 * v[i]


def parallel_rows(p, v):
    for i in prange(len(p)):
        p[i] += v[i]


def parallel_row_views(p, v):
    for i in prange(len(p)):
        row = p[i]
        row += v[i]


def parallel_row_expression(out, p, v):
    for i in prange(len(p)):
        out[i, :] = p[i, :] * 0.5 + v[i, :]


def parallel_rows_by_item(p, v):
    for i in prange(len(p)):
        for k in range(p.shape[1]):
            p[i, k] += v[i, k]


def tuple_of_arrays(fields, a):
    for i in prange(len(a)):
        fields[0][i] += a[i]
        fields[1][i] -= a[i]


def tuple_in_a_loop(fields, a):
    for i in prange(len(a)):
        for k in range(len(fields)):
            fields[k][i] += a[i]


def matrix_vector(out, m, x):
    for i in prange(len(m)):
        for j in range(m.shape[1]):
            out[i] += m[i, j] * x[j]


def fused_updates(x, v, f):
    v += f
    x += v


def parallel_max(a):
    return a.max()


def parallel_min_of_singles(m):
    return m.min()


def _serial(function, inputs):
    return Kernel(function, inputs, parallel=False)


def _in_a_tuple():
    *fields, a = vectors(3, LONG)()
    return tuple(fields), a


def _integers():
    return (np.arange(LONG),)


HOT = [
    *(
        _serial(f, tables(2))
        for f in (row_update, row_subscript, row_ufunc, rows_by_iteration, row_broadcast)
    ),
    _serial(row_ufunc_in_place, repeated(tables(2), 0, 0, 1)),
    _serial(rows_of_one_matrix, tables(1)),
    _serial(column_update, wide(2)),
    _serial(columns_of_one_matrix, wide(1)),
    _serial(small_blocks, tables(2)),
    _serial(small_helper, tables(2)),
    _serial(forward_difference, lambda: (np.zeros(LONG),)),
    *(_serial(f, lambda: (np.zeros((200, 200)),)) for f in (shift_left, shift_up)),
    _serial(shift_in_each_row, tables(1, 4)),
    _serial(scatter_rows, lambda: (np.ones((ROWS, 3), np.int64), np.array([0, 2]))),
    _serial(expression_beside_a_call, vectors(2, LONG)),
    Kernel(two_stores, vectors(4, LONG)),
    Kernel(two_stores_in_place, repeated(vectors(2, LONG), 0, 1, 0, 1)),
    Kernel(store_and_sum_in_place, repeated(_integers, 0, 0)),
    Kernel(grid_in_place, repeated(matrices(2, 200), 0, 1, 0, 1)),
    Kernel(polar, vectors(4, LONG // 10)),
    Kernel(leapfrog, vectors(3, LONG)),
    *(Kernel(f, tables(2)) for f in (parallel_rows, parallel_row_views, parallel_rows_by_item)),
    Kernel(parallel_row_expression, tables(3)),
    *(Kernel(f, _in_a_tuple) for f in (tuple_of_arrays, tuple_in_a_loop)),
    Kernel(matrix_vector, lambda: (np.zeros(200), *matrices(1, 200)(), np.ones(200))),
    Kernel(fused_updates, vectors(3, LONG)),
    Kernel(parallel_max, vectors(1, LONG)),
    Kernel(parallel_min_of_singles, lambda: (matrices(1, 200)()[0].astype(np.float32),)),
    many_arrays(15),
    many_loops(10),
]
