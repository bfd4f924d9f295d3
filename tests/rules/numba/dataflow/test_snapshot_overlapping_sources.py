import numpy as np
import pytest

numba = pytest.importorskip("numba")
from numba import prange

from tests.rules.numba.kernels import agree, distinct, matrix, views

pytestmark = pytest.mark.host("numba")
RULE = "snapshot-overlapping-sources"


def add(a, b):
    a += b


def test_overlapping_arguments_of_an_in_place_operator():
    shifts = [views(slice(2, 10), slice(start, start + 8)) for start in (0, 1, 2, 3, 8)]
    broadcast = views(slice(0, 8), slice(1, 2))
    assert RULE in agree(add, distinct(2), *shifts, broadcast, views(slice(0), slice(0))).fired


def test_strided_views():
    cuts = [np.s_[0:12:2], np.s_[1:13:2], np.s_[2:14:2], np.s_[10::-2], np.s_[5::-1], np.s_[15::-3]]
    agree(add, *(views(one, other) for one in cuts for other in cuts))


@pytest.mark.parametrize("parallel", [False, True])
def test_a_row_or_column_that_is_broadcast(parallel):
    def kernel(m):
        m -= m[1]
        m *= m[:, 0]

    agree(kernel, lambda: [matrix()], parallel=parallel)


@numba.vectorize
def blend(x, y):
    return x + 2 * y


def ufunc_output(a):
    np.subtract(a[1:], a[:-1], a[1:])


def own_ufunc_output(a):
    blend(a, a[::-1], a)


def scattered(a):
    order = np.array([1, 2, 3, 0])
    order[order] = 0
    return order


def masked(a):
    flags = a > 2.0
    flags[flags[::-1]] = False
    return flags


def product_output(a):
    m = a[:4].reshape(2, 2)
    np.dot(m, m, m)


@pytest.mark.parametrize("kernel", [ufunc_output, own_ufunc_output, scattered, product_output])
def test_other_statements_that_write(kernel):
    if kernel is product_output:
        pytest.importorskip("scipy")
    if kernel is scattered:
        # Earlier releases read an index that overlaps its target while they write.
        pytest.importorskip("numpy", "2.1")
    assert RULE in agree(kernel, distinct(1)).fired


@pytest.mark.skipif(numba.version_info.short < (0, 61), reason="compiled code cannot call a gufunc")
def test_a_gufunc_that_writes_its_own_input():
    @numba.guvectorize(["void(f8[:], f8[:])"], "(n)->(n)")
    def mirrored(v, out):
        for i in range(len(v)):
            out[i] = v[len(v) - 1 - i]

    def kernel(v):
        mirrored(v, v)

    agree(kernel, distinct(1))


def test_a_mask_that_overlaps_its_target_is_read_first():
    # NumPy is no reference here: it reads such a mask run by run, while it writes.
    import numba

    a = np.array([3.0, 3.0, 0.0, 3.0, 3.0, 3.0])
    assert numba.njit(masked)(a).tolist() == [False, False, False, True, False, False]


def test_statements_within_a_prange():
    def kernel(m):
        for i in prange(len(m)):
            row = m[i]
            row += row[::-1]
            row[1:] = row[:-1]

    agree(kernel, lambda: [matrix()], parallel=True)


def test_only_real_overlap_is_copied(python):
    program = """
        import kshim, numpy as np
        from numba import njit
        from numba.core.runtime import rtsys

        @njit
        def add(a, b):
            a += b

        def allocations(a, b):
            add(a, b)
            before = rtsys.get_allocation_stats()
            add(a, b)
            after = rtsys.get_allocation_stats()
            assert after.alloc - before.alloc == after.free - before.free
            return after.alloc - before.alloc

        m = np.zeros((6, 6))
        clear = allocations(m[:, :2], m.copy()[:, :2])
        left = m[:, :2]
        pairs = [(left, left), (left, m[:, 2:4]), (m[::2, 1:], m[1::2, 1:]), (m[:, 1:3], left)]
        print([allocations(*pair) - clear for pair in pairs])
    """
    result = python(program, NUMBA_NRT_STATS=1)
    assert result.stdout == "[0, 0, 0, 1]\n", result.stderr


def test_arrays_that_cannot_overlap_are_left_alone():
    def kernel(a):
        total = np.zeros(len(a))
        total += a
        a += a
        a -= total * 3.0
        return total

    assert agree(kernel, distinct(1)).fired <= {"checked-output-shapes"}


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("options", [{}, {"cval": 5.0}], ids=str)
def test_a_stencil_whose_output_lies_on_its_input(parallel, options):
    spread = numba.stencil(lambda a: a[-1] + 2 * a[1], **options)
    compiled = numba.njit(parallel=parallel)(lambda a, out: spread(a, out=out))
    for shift in (0, 1, 2, 12):
        ours, theirs = np.arange(20.0) ** 2, np.arange(20.0) ** 2
        compiled(ours[1:9], ours[shift : shift + 8])
        compiled(theirs[1:9].copy(), theirs[shift : shift + 8])
        np.testing.assert_equal(ours, theirs)
