import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS, agree, distinct, matrix, vector, views

pytestmark = pytest.mark.host("numba")
RULE = "safe-loop-fusion"

LOW, HIGH, SHIFTED = slice(0, 8), slice(8, 16), slice(3, 11)


def test_a_matrix_product_reads_its_vector_whole():
    pytest.importorskip("scipy")

    def kernel(G, p):
        p[:] = (G @ p) + p
        return (G @ p) + p

    agree(kernel, lambda: [matrix(), vector(4)], parallel=True)


def test_a_product_written_as_a_loop_reads_its_vector_whole():
    def kernel(G, p):
        n = len(p)
        q = np.empty(n)
        for i in prange(n):
            q[i] = (G[i] * p).sum()
        for i in prange(n):
            p[i] = q[i] + p[i]

    assert agree(kernel, lambda: [matrix(), vector(4)], parallel=True).loops == 2


def transposed(m):
    m[:, :] = m.T * 2.0


def smoothed(m):
    u = m.ravel()
    u[1:-1] = u[:-2] + u[2:]


def through_tuple(m):
    pair = (m[0], m[0][::-1])
    out = np.empty(4)
    for i in prange(4):
        pair[0][i] = i
    for i in prange(4):
        out[i] = pair[1][i]
    return out


def scaled_by_its_largest(m):
    a = m[0]
    for i in prange(len(a)):
        a[i] = 20.0 - i
    return a.argmin(), a.max()


@pytest.mark.parametrize("kernel", [transposed, smoothed, through_tuple, scaled_by_its_largest])
def test_views_of_one_array(kernel):
    agree(kernel, lambda: [matrix()], parallel=True)


def test_an_expression_stored_in_an_argument_stays_one_loop():
    def kernel(out, a, b):
        out[:] = a * 2.0 + b

    same, shifted = views(LOW, LOW, HIGH), views(SHIFTED, LOW, HIGH)
    compiled = agree(kernel, distinct(3), same, shifted, parallel=True)
    assert compiled.loops == 1
    assert RULE in compiled.fired


def test_loops_over_arguments_stay_one_loop_and_keep_their_sums():
    def kernel(a, b, c):
        n, first, second = len(a), 1.0, 2.0
        for i in prange(n):
            first += b[i]
            a[i] = i
        for i in prange(n):
            second += b[i] * i
        for i in prange(n):
            if i > 1:
                c[i] += 1.0
        return first, second

    overlaps = [
        views(LOW, HIGH, SHIFTED),
        views(LOW, LOW, LOW),
        views(LOW, HIGH, LOW),
        views(LOW, HIGH, HIGH),
    ]
    assert agree(kernel, distinct(3), *overlaps, parallel=True).loops == 1


def test_updates_in_a_time_loop_see_each_other():
    def kernel(x, v):
        for _ in range(3):
            x += v
            v -= x

    inputs = [distinct(2), views(LOW, SHIFTED), views(SHIFTED, LOW), views(LOW, LOW)]
    assert agree(kernel, *inputs, parallel=True).loops == 1


def test_loops_within_a_prange():
    def kernel(m):
        for i in prange(len(m)):
            row = m[i]
            row[:] = row[::-1] * 2.0

    agree(kernel, lambda: [matrix()], parallel=True)


def chain(a):
    t = a * 2.0
    u = t + a
    return u.sum()


def whole(a):
    a[:] = a * 2.0 + 1.0


def two_loops(a):
    out = np.empty(len(a))
    for i in prange(len(a)):
        a[i] = i
    for i in prange(len(a)):
        out[i] = a[i] + 1.0
    return out


@pytest.mark.parametrize("kernel", [chain, whole, two_loops])
def test_safe_loops_fuse_untouched(kernel):
    compiled = agree(kernel, distinct(1), parallel=True)
    assert compiled.loops == 1
    assert not compiled.fired & {RULE, "checked-noalias", "snapshot-overlapping-sources"}


def test_rows_of_one_matrix_still_fuse():
    def kernel(m, k):
        m[1, :] = m[k, :] * 2.0

    assert agree(kernel, lambda: [matrix(), 0], lambda: [matrix(), 1], parallel=True).loops == 1


def test_the_tests_for_overlap_load_from_the_cache(python):
    program = """
        import kshim, numpy as np
        from numba import njit

        @njit(parallel=True, cache=True)
        def kernel(x, v):
            x += v
            v -= x

        got, want = np.arange(9.0), np.arange(9.0)
        kernel(got[1:], got[:-1])
        kernel.py_func(want[1:], want[:-1])
        print(np.array_equal(got, want), sum(kernel.stats.cache_hits.values()))
    """
    assert [python(program).stdout for _ in range(2)] == ["True 0\n", "True 1\n"]


def test_a_temporary_crosses_from_one_launch_to_the_next():
    def kernel(x, y, a):
        t = a * 2.0
        x[:] = t
        y[:] = t

    overlaps = views(LOW, SHIFTED, HIGH), views(SHIFTED, HIGH, LOW), views(LOW, LOW, LOW)
    assert agree(kernel, distinct(3), *overlaps, parallel=True).loops == 1


@right((FRACTIONS * 0, FRACTIONS * 0, FRACTIONS), parallel=True)
def test_a_temporary_between_arrays_that_are_apart_is_not_allocated(x, y, a):
    t = a * 2.0
    x[:] = t
    y[:] = t
    return t.sum()


test_the_advice = advice(
    "numba/fusion_alias__broadcast_first_row", ("parallel=True", 'parallel={"fusion": False}')
)
