import shutil

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, prange
from numba.extending import overload

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, counting, distinct, matrix, vector, views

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


def test_record_fields():
    record = np.dtype([("id", "i4"), ("v", "f8", (4,))])

    def kernel(records):
        for each in records:
            v = each["v"]
            v[1:] -= v[:-1]

    agree(kernel, lambda: [np.array([(1, vector(4)), (2, vector(4) + 1)], record)])


def test_an_index_array_in_a_tuple_that_is_a_view_of_the_target():
    def kernel(links):
        links[1, links[1]] = 3

    # Earlier releases read an index that overlaps its target while they write.
    pytest.importorskip("numpy", "2.1")
    links = np.array([[9, 9, 9, 9], [1, 2, 0, 0]])
    numba.njit(kernel)(links)
    assert links.tolist() == [[9, 9, 9, 9], [3, 3, 3, 0]]


def test_a_ufuncs_output_among_star_arguments():
    def kernel(a):
        operands = (a[:-1], a[:-1], a[1:])
        np.add(*operands)

    agree(kernel, lambda: [vector()])


def test_a_gufunc_whose_output_overlaps_its_input():
    if numba.version_info.short < (0, 60):
        pytest.skip("this Numba cannot call a gufunc from compiled code")

    @numba.guvectorize(["void(f8[:], f8[:])"], "(n)->(n)")
    def negated(x, out):
        for i in range(len(x)):
            out[i] = -x[i]

    def kernel(m):
        negated(m[:-1], m[1:])

    agree(kernel, lambda: [matrix()])


def test_an_inlined_overload():
    def shifted_last(a):
        a[1:] += a[:-1]
        return a.flat[-2]

    overload(shifted_last, inline="always")(lambda a: shifted_last)
    agree(lambda a: shifted_last(a[2:]), lambda: [vector()])


def test_overlap_without_the_runtime():
    def kernel(a, b):
        a -= b

    ours, theirs = (views(np.s_[1:], np.s_[:-1])() for _ in range(2))
    numba.njit(_nrt=False)(kernel)(*ours)
    kernel(*theirs)
    np.testing.assert_equal(ours, theirs)


@right((counting(4, 3), counting(4, 3)))
def test_rows_that_are_apart_or_the_same(m, other):
    for i in range(len(m)):
        row, head = m[i], m[i, :-1]
        row += other[i]
        head -= m[i, 1:]
    return m[0, 0]


@right((np.array([True, True, False, True, True, True]),), fires=False, callers=False)
def test_a_mask_that_numpy_reads_as_it_writes(flags):
    flags[flags[::-1]] = False


@pytest.mark.skipif(numba.version_info.short < (0, 61), reason="compiled code cannot call a gufunc")
def test_a_gufunc_may_show_its_copy_to_the_interpreter(capsys):
    @numba.guvectorize(["void(f8[:], f8[:])"], "(n)->(n)")
    def shown(v, out):
        print(v)

    njit(lambda v: shown(v, v))(np.ones(1))
    assert capsys.readouterr().out == "[1.]\n"


def test_the_routines_go_into_an_extension(python):
    pytest.importorskip("setuptools")
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    program = """
        import kshim
        from numba import njit
        from numba.pycc import CC

        extension = CC("shifted")

        @njit
        def subtract(a, b):
            a -= b

        @extension.export("both", "void(f8[:], f8[:])")
        def both(a, b):
            a += b
            subtract(a, b)

        extension.compile()
    """
    assert python(program).returncode == 0
    use = "import numpy, shifted; a = numpy.arange(4.0); shifted.both(a[1:], a[:-1]); print(a)"
    assert python(["-c", use], KSHIM=0).stdout == "[0. 1. 2. 2.]\n"


test_the_advice = advice("numba/inplace_overlap__add_transpose", ("    m += m.T", "    m += m.T.copy()"))
