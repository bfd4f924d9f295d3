import sys

import numpy as np
import pytest

from tests.harm import right
from tests.rules.numba_dpex.programs import check, download, dpnp, dx, numbers, upload
from tests.rules.views import random_shape, random_view

numba = pytest.importorskip("numba")
pytestmark = pytest.mark.host("numba-dpex")

both_orders = pytest.mark.parametrize("order", "CF")


@both_orders
def test_plane_assignment(order):
    def plane(a, b):
        b[:, :, 0] = a

    check(plane, numbers(2, 3, order=order), np.zeros((2, 3, 4), order=order))


@both_orders
def test_passed_slice(order):
    check(lambda a: a + 1, numbers(6, 4, order=order), views=lambda a: (a[1:5],))


@both_orders
def test_column_assignment(order):
    def columns(a):
        a[:, 0] = a[:, 1]

    check(columns, numbers(3, 4, order=order))


def test_prange_over_a_column():
    def column_loop(a):
        column = a[:, 1]
        for i in numba.prange(column.shape[0]):
            column[i] *= 2
        total = 0.0
        for i in numba.prange(column.shape[0]):
            total += column[i]
        return total

    check(column_loop, numbers(19, 4))


def test_rows_by_iteration():
    def rows(a, out):
        for row in a:
            out += row

    check(rows, numbers(3, 4, order="F"), numbers(4))


@pytest.mark.parametrize(("rank", "dtype"), [(1, np.int32), (2, np.complex64), (3, np.float64)])
def test_random_views_in_and_out(rank, dtype):
    compiled = dx.dpjit(lambda a: (a, a[1:], a[::-1], a[..., ::2], a.T, a[..., -1:], a[-1:][:0]))
    rng = np.random.default_rng(rank)
    for _ in range(60):
        view = random_view(rng, random_shape(rng, [rank]), dtype)
        argument = view.of(upload(view.base))
        results = compiled(argument)
        assert results[0] is argument
        for got, want in zip(results, compiled.py_func(view.host), strict=True):
            np.testing.assert_array_equal(download(got), want, strict=True)


def test_random_views_in_array_statements():
    @dx.dpjit
    def update(a, b):
        a[::-1] += b

    rng = np.random.default_rng(4)
    for _ in range(60):
        shape = random_shape(rng, [2], longest=40)
        a, b = random_view(rng, shape, np.int64), random_view(rng, shape, np.int64)
        check(update, a.base, b.base, views=lambda x, y, a=a, b=b: (a.of(x), b.of(y)))


@both_orders
def test_four_dimensions(order):
    def stepped(a):
        a[:, 1:, ::2] = 0.5
        return a + 1

    check(stepped, numbers(2, 3, 4, 5, order=order))


def test_returned_view_shares_memory_with_the_argument():
    a = upload(numbers(3, 4))
    dx.dpjit(lambda a: a[::-1, 1])(a)[...] = 0
    assert download(a)[:, :2].tolist() == [[1, 0], [5, 0], [9, 0]]


def test_expression_of_fortran_arrays():
    check(lambda a, b: (a * b + 1)[1:], numbers(3, 4, order="F"), numbers(3, 4, order="F"))


def test_arrays_made_inside():
    def inside(a):
        b = dpnp.zeros((3, 4, 2), order="F")
        b[:, :, 1] = a
        return b[1:, ::-1]

    want = lambda a: np.stack([0 * a, a], axis=-1)[1:, ::-1]  # noqa: E731
    check(inside, numbers(3, 4), reference=want)


def test_explicit_signature_of_any_layout():
    a = numbers(3, 4, order="F")
    compiled = dx.dpjit((numba.typeof(upload(a)[::2, ::2]),))(lambda a: a[1])
    np.testing.assert_array_equal(download(compiled(upload(a))), a[1])


def test_kernel_on_random_views():
    @dx.kernel
    def combine(item, a, out):
        i = item.get_id(0)
        out[i] = a[i][-1] + 10 * a[::-1][i, 0] + 100 * a[:, 0][i]

    rng = np.random.default_rng(5)
    for _ in range(60):
        shape = random_shape(rng, [2], longest=40)
        view = random_view(rng, shape, np.float32)
        out, a = dpnp.zeros(2 * shape[0], dtype=np.float32)[::-2], view.host
        dx.call_kernel(combine, dx.Range(shape[0]), view.of(upload(view.base)), out)
        np.testing.assert_array_equal(download(out), a[:, -1] + 10 * a[::-1, 0] + 100 * a[:, 0])


@pytest.mark.parametrize(("rank", "dtype"), [(1, np.int8), (2, np.float64), (3, np.float32)])
def test_kernel_on_views_wider_than_a_vector(rank, dtype):
    def copy_1(item, a, b):
        b[item.get_id(0)] = a[item.get_id(0)]

    def copy_2(item, a, b):
        index = item.get_id(0), item.get_id(1)
        b[index] = a[index]

    def copy_3(item, a, b):
        index = item.get_id(0), item.get_id(1), item.get_id(2)
        b[index] = a[index]

    kernel = dx.kernel((copy_1, copy_2, copy_3)[rank - 1])
    rng = np.random.default_rng(rank)
    for _ in range(30):
        shape = random_shape(rng, [rank], longest=120 // rank)
        a, b = random_view(rng, shape, dtype), random_view(rng, shape, dtype)
        target = upload(b.base)
        dx.call_kernel(kernel, dx.Range(*shape), a.of(upload(a.base)), b.of(target))
        b.host[...] = a.host
        np.testing.assert_array_equal(download(target), b.base)


@right.script
def test_an_argument_that_is_returned_is_itself_and_is_released():
    inner = dx.dpjit(lambda a: a)
    caller = dx.dpjit(lambda a: inner(a))
    arguments = upload(numbers(3, 4, order="F")), upload(numbers(6))[::2]

    def run():
        before = list(map(sys.getrefcount, arguments))
        same = [caller(a) is a for a in arguments]
        return same, np.subtract(list(map(sys.getrefcount, arguments)), before)

    return run
