"""Kernels for `benchmarks.numba_dataflow`: wrong ones with their by-hand fixes, and healthy ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit, prange

N, SIDE = 250_000, 500


@dataclass(frozen=True)
class Kernel:
    function: Any
    inputs: Callable[[], tuple[Any, ...]]
    by_hand: Any = None
    parallel: bool = True

    @property
    def name(self) -> str:
        return str(self.function.__name__)


def vectors(count, n=N):
    return lambda: tuple(np.linspace(k, k + 1.0, n) for k in range(count))


def matrices(count, side=SIDE):
    return lambda: tuple(v.reshape(side, side) for v in vectors(count, side * side)())


def whole_read(v):
    out = np.empty(len(v))
    for i in prange(len(v)):
        out[i] = (v * v[i]).sum()
    for i in prange(len(v)):
        v[i] = 1.0 - v[i]
    return out


@njit(parallel=True)
def _weighted_totals(v):
    out = np.empty(len(v))
    for i in prange(len(v)):
        out[i] = (v * v[i]).sum()
    return out


def whole_read_by_hand(v):
    out = _weighted_totals(v)
    for i in prange(len(v)):
        v[i] = 1.0 - v[i]
    return out


def first_row(m):
    m[:, :] = m - m[0]


def first_row_by_hand(m):
    m[:, :] = m - m[0].copy()


def mirrored_arguments(a, b, out):
    for i in prange(len(out)):
        a[i] = i + 1.0
    for i in prange(len(out)):
        out[i] = b[i]


def mirrored_by_hand(a, b, out):
    for i in prange(len(a)):
        a[i] = i + 1.0
    for i in prange(len(out)):
        out[i] = b[i]


def _mirrored():
    a, out = vectors(2)()
    return a, a[::-1], out


def same_array_twice(a, b, out):
    for i in prange(len(out)):
        a[i] = b[i] + 1.0
        out[i] = b[i]


def same_array_by_hand(a, b, out):
    for i in prange(len(out)):
        # A view made in the body stops Numba from declaring the arrays distinct.
        source = b[:]
        a[i] = source[i] + 1.0
        out[i] = source[i]


def _twice():
    a, out = vectors(2)()
    return a, a, out


def store_through_view(a):
    v = np.asarray(a)
    for i in prange(len(v)):
        v[i] = i + 1.0


def store_by_hand(a):
    for i in prange(len(a)):
        a[i] = i + 1.0


def shift(a):
    a[1:] = a[:-1]


def shift_by_hand(a):
    a[1:] = a[:-1].copy()


def symmetrise(m):
    m -= m.T


def symmetrise_by_hand(m):
    m -= m.T.copy()


def saved_selection(a, b):
    mask = a > 0.5
    saved = b[mask]
    b[:] = 2.0
    a[mask] = saved


def selection_by_hand(a, b):
    mask = a > 0.5
    saved = b[mask].copy()
    b[:] = 2.0
    a[mask] = saved


def two_buffers(out):
    for i in prange(len(out)):
        prev = np.ones(2)
        for _ in range(3):
            cur = np.zeros(2)
            cur[0], cur[1] = prev[0] + prev[1], prev[0]
            prev = cur
        out[i] = prev[0]


def buffers_by_hand(out):
    for i in prange(len(out)):
        prev = np.ones(2)
        for _ in range(3):
            cur = prev.copy()
            cur[0], cur[1] = prev[0] + prev[1], prev[0]
            prev = cur
        out[i] = prev[0]


def byte_sum(a, b):
    return (a + b).sum()


def byte_sum_by_hand(a, b):
    total = np.uint64(0)
    for i in prange(len(a)):
        total += np.uint8(a[i] + b[i])
    return total


@njit
def _bump(a):
    a[0] += 1.0
    return 2.0


def mutating_call(a):
    return a * 2.0 + _bump(a)


def mutating_call_by_hand(a):
    scaled = a * 2.0
    return scaled + _bump(a)


CURED = [
    Kernel(whole_read, vectors(1, 1000), whole_read_by_hand),
    Kernel(first_row, matrices(1), first_row_by_hand),
    Kernel(mirrored_arguments, _mirrored, mirrored_by_hand),
    Kernel(same_array_twice, _twice, same_array_by_hand),
    Kernel(store_through_view, vectors(1), store_by_hand),
    Kernel(shift, vectors(1), shift_by_hand),
    Kernel(symmetrise, lambda: (np.arange(N).reshape(SIDE, SIDE),), symmetrise_by_hand),
    Kernel(saved_selection, vectors(2), selection_by_hand),
    Kernel(two_buffers, vectors(1, 5000), buffers_by_hand),
    Kernel(byte_sum, lambda: (np.full(N, 200, np.uint8), np.full(N, 100, np.uint8)), byte_sum_by_hand),
    Kernel(mutating_call, vectors(1), mutating_call_by_hand),
]


def scalar_loop(a):
    total = 0.0
    for x in a:
        total += x * x
    return total


def serial_update(a, b):
    a += b


def comprehension(a):
    return np.array([x * 2.0 for x in a])


def expression_sum(a, b):
    return (np.sqrt(a * a + b * b) * 2.0).sum()


def store_expression(out, a, b):
    out[:] = a * 2.0 + b


def two_updates(x, v, f):
    v += f
    x += v


def two_loops(a, b, out):
    for i in prange(len(out)):
        a[i] = i + 1.0
    for i in prange(len(out)):
        out[i] = a[i] * b[i]


def two_outputs(x, y, a):
    x[:] = a * 2.0
    y[:] = a + 1.0


def scale_and_sum(a):
    a[:] = a * 1.0
    return (a > 0.5).sum()


def five_point(out, u):
    for i in prange(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


def matrix_product(c, a, b):
    for i in prange(len(a)):
        for j in range(len(a)):
            for k in range(len(a)):
                c[i, j] += a[i, k] * b[k, j]


HEALTHY = [
    Kernel(scalar_loop, vectors(1), parallel=False),
    Kernel(serial_update, vectors(2), parallel=False),
    Kernel(comprehension, vectors(1), parallel=False),
    Kernel(expression_sum, vectors(2)),
    Kernel(store_expression, vectors(3)),
    Kernel(two_updates, vectors(3)),
    Kernel(two_loops, vectors(3)),
    Kernel(two_outputs, vectors(3)),
    Kernel(scale_and_sum, vectors(1)),
    Kernel(five_point, matrices(2)),
    Kernel(matrix_product, matrices(3, 100)),
]


def _generated(name, count, body):
    names = ", ".join(f"a{i}" for i in range(2 * count))
    scope = {"prange": prange, "__name__": __name__}
    exec(f"def {name}({names}):\n    n = len(a0)\n{body}", scope)
    return Kernel(scope[name], vectors(2 * count, 2000))


def many_arrays(count):
    """One loop that writes `count` arrays and reads as many."""
    body = "".join(f"        a{i}[i] = a{i + count}[i] * 2.0\n" for i in range(count))
    return _generated(f"one_loop_{2 * count}_arrays", count, f"    for i in prange(n):\n{body}")


def many_loops(count):
    """`count` loops, each over two arrays of its own."""
    body = "".join(f"    for i in prange(n): a{i}[i] += a{i + count}[i]\n" for i in range(count))
    return _generated(f"loops_{count}", count, body)
