import itertools
import random

import numpy as np
import pytest
from numpy import s_
from numpy.testing import assert_array_equal

import kshim
from kshim.core import journal
from tests.gpu import MARKS, NEEDS_GPU, fetch, gpu, numbers
from tests.harm import right
from tests.rules.numba_cuda.kernels import own_events

pytestmark = MARKS


def layout_of(array):
    from numba.cuda.cudadrv.devicearray import dummyarray

    return dummyarray.Array.from_desc(0, array.shape, array.strides, array.itemsize)


def elements(layout, memory, start):
    """What a layout selects from flat memory, when its parent began at element `start`."""
    first = start + layout.extent.begin // memory.itemsize
    if not layout.is_array:
        return memory[first]
    steps = np.array(layout.strides) // memory.itemsize
    return memory[first + np.tensordot(steps, np.indices(layout.shape), 1)]


def subscript(rng, shape):
    def part(n):
        if n and rng.random() < 0.3:
            return rng.randrange(-n, n)
        bounds = [None, None, *range(-n - 1, n + 2)]
        return slice(rng.choice(bounds), rng.choice(bounds), rng.choice([1, 1, -1, 2, -2]))

    return tuple(map(part, shape[: rng.randint(1, len(shape))]))


@pytest.mark.parametrize("order", "CF")
def test_layouts_of_chained_subscripts_select_what_numpy_does(order):
    rng, base = random.Random(0), numbers(4, 5, 3, order=order)
    for _ in range(1000):
        want, layout = base, layout_of(base)
        while want.ndim and want.size and rng.random() < 0.8:
            key = subscript(rng, want.shape)
            want, layout = want[key], layout[key]
            assert_array_equal(elements(layout, base.ravel("K"), 0), want, strict=True)


def test_a_slice_of_a_broadcast_axis_keeps_its_length():
    assert layout_of(np.broadcast_to(numbers(3), (5, 3)))[1:4].shape == (3, 3)


@pytest.mark.parametrize("order", "CF")
def test_a_fortran_layout_is_split_in_place_and_never_merged(order):
    base, other = numbers(4, 6, order=order), "F" if order == "C" else "C"
    split = layout_of(base).reshape(2, 2, 6, order=other)[0]
    assert_array_equal(elements(split, base.ravel("K"), 0), base.reshape(2, 2, 6, order=other))
    with pytest.raises(NotImplementedError):
        layout_of(base).reshape(24, order=other)


@pytest.mark.parametrize("shape", [(24,), (6, 4), (2, 12), (2, 3, 2, 2), (1, 2, 3, 4), (-1, 2), (2, 3, 4)])
@pytest.mark.parametrize(("stored", "order"), list(itertools.product("CF", "CFA")))
def test_reshape_is_a_view_exactly_where_numpy_makes_one(stored, order, shape):
    host = numbers(2, 3, 4, order=stored)
    device = gpu().to_device(host)
    got, want = device.reshape(shape, order=order), host.reshape(shape, order=order)
    assert_array_equal(got.copy_to_host(), want)
    got[0] = want[0] = -1
    assert_array_equal(device.copy_to_host(), host)


def test_reshape_of_a_vector_in_order_a_is_in_c_order():
    assert_array_equal(gpu().to_device(numbers(6)).reshape(2, 3, order="A").copy_to_host(), numbers(2, 3))


@pytest.mark.parametrize("order", "CF")
def test_ravel_is_right_or_refused(order):
    host = numbers(2, 3, order=order)
    device = gpu().to_device(host)
    assert_array_equal(device.ravel(order).copy_to_host(), host.ravel(order))
    with pytest.raises(NotImplementedError):
        device.ravel("F" if order == "C" else "C")


@pytest.mark.parametrize("order", "CF")
def test_reading_and_writing_views_of_views(order):
    cuda, rng = gpu(), random.Random(1)
    for _ in range(150):
        host = numbers(4, 5, 3, order=order)
        device = cuda.to_device(host)
        outer = rng.choice([s_[:], s_[::-1], s_[:, ::-2], s_[:, :, 1], s_[::-1, 2], s_[1:, ::-1, ::-1]])
        key = subscript(rng, host[outer].shape)
        want = host[outer][key]
        assert_array_equal(fetch(device[outer][key]), want, strict=True)
        device[outer][key] = host[outer][key] = np.array(-want, order=order)
        assert_array_equal(device.copy_to_host(), host)


def test_a_fortran_matrix_is_broadcast_into_a_block():
    device = gpu().to_device(np.zeros((2, 3, 4)))
    device[:] = numbers(3, 4, order="F")
    assert_array_equal(device.copy_to_host(), np.broadcast_to(numbers(3, 4), (2, 3, 4)))


@pytest.mark.parametrize("key", [s_[::2], s_[:, 1], s_[1:3, 1:4], s_[:, ::2]], ids=str)
@pytest.mark.parametrize("order", "CF")
def test_copy_to_host_fills_only_the_view(key, order):
    source = numbers(4, 5, order=order)
    got, want = np.zeros_like(source), np.zeros_like(source)
    gpu().to_device(source)[key].copy_to_host(got[key])
    want[key] = source[key]
    assert_array_equal(got, want)


def test_a_broadcast_array_is_exported_with_its_strides():
    cuda, host = gpu(), np.broadcast_to(numbers(3), (4, 3))
    assert_array_equal(cuda.as_cuda_array(cuda.to_device(host)).copy_to_host(), host)
    assert cuda.to_device(numbers(4, 3)).__cuda_array_interface__["strides"] is None


@pytest.fixture(scope="module")
def mix():
    from numba import vectorize

    gpu()

    @vectorize(["f8(f8, f8)"], target="cuda")
    def mix(a, b):
        return a * 100 + b

    return mix


@pytest.mark.parametrize("where", ["host", "device", "both"])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize(
    "shapes",
    [
        *(((3, 4), (3, 4)), ((3, 3), (3,)), ((4,), (3, 4)), ((3, 1), (4,)), ((1, 3), (3,)), ((3, 4), (3, 1))),
        *(((2, 3, 4), (3, 4)), ((2, 3, 4), (3, 1)), ((2, 2, 2), (2,)), ((3, 4), (1,))),
    ],
    ids=str,
)
def test_vectorize_broadcasts_as_numpy_does(mix, shapes, orders, where):
    a, b = (numbers(*shape, order=order) for shape, order in zip(shapes, orders, strict=True))
    move = gpu().to_device
    got = mix(move(a) if where == "device" else a, b if where == "host" else move(b))
    assert_array_equal(fetch(got), a * 100 + b, strict=True)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("key", [s_[:], s_[::2], s_[:, 1:3], s_[::-1], s_[:, 2], s_[::-1, 0]], ids=str)
@pytest.mark.parametrize("order", "CF")
def test_vectorize_fills_any_output(mix, order, key, streamed):
    cuda, want = gpu(), numbers(4, 5, order=order)
    device, a = cuda.to_device(want), numbers(*want[key].shape)
    result = mix(a, a, out=device[key], stream=cuda.stream() if streamed else 0)
    cuda.synchronize()
    want[key] = a * 101
    assert_array_equal(device.copy_to_host(), want)
    assert_array_equal(fetch(result), want[key])


@pytest.fixture(scope="module")
def scan():
    from numba import guvectorize

    gpu()

    @guvectorize(["void(f8[:], f8[:], f8[:], f8[:])"], "(n),(n)->(n),()", target="cuda")
    def scan(row, weights, running, total):
        total[0] = 0
        for i in range(len(row)):
            total[0] += row[i] * weights[i]
            running[i] = total[0]

    return scan


@pytest.mark.parametrize("where", ["host", "device", "device inputs"])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 3, 4), (2, 1, 3, 4)], ids=str)
def test_guvectorize_in_any_order(scan, shape, orders, where):
    a, weights = numbers(*shape, order=orders[0]), numbers(4)
    want = np.cumsum(a * weights, axis=-1)
    if where != "host":
        a = gpu().to_device(a)
    assert_array_equal(fetch(scan(a, weights)[0]), want)
    if len(shape) > 2:
        outputs = [np.zeros(shape, order=orders[1]), np.zeros(shape[:-1], order=orders[1])]
        outputs = [gpu().to_device(out) if where == "device" else out for out in outputs]
        scan(a, weights, *outputs)
        assert_array_equal(fetch(outputs[0]), want)
        assert_array_equal(fetch(outputs[1]), want[..., -1])


@pytest.mark.parametrize("key", [s_[:, ::2], s_[::-1], s_[1:, ::-1]], ids=str)
def test_guvectorize_on_stepped_and_reversed_views(scan, key):
    cuda, host = gpu(), numbers(4, 6)
    weights, device = numbers(host[key].shape[1]), cuda.to_device(np.zeros((4, 6)))
    scan(cuda.to_device(host)[key], weights, device[key], cuda.device_array(len(host[key])))
    assert_array_equal(device.copy_to_host()[key], np.cumsum(host[key] * weights, axis=-1))


def test_right_programs_fire_nothing(mix, scan):
    device = gpu().to_device(numbers(3, 4))
    with journal.listening() as events:
        mix(device, 2.0, out=device)
        scan(device.reshape(3, 2, 2), numbers(2))
        device[1:, ::2] = device[0, 0]
        assert_array_equal(device[0].copy_to_host(np.zeros(4)), numbers(4) * 100 + 2)
    assert not events


VIEWS = [("F", s_[:]), ("C", s_[::2]), ("C", s_[:, ::2]), ("C", s_[::-1]), ("C", s_[1:3, 1:4]), ("C", s_[:])]


@pytest.fixture(scope="module")
def declared_gufunc():
    from numba import guvectorize

    gpu()

    @guvectorize(["void(f8[::1], f8[::1], f8, f8[::1])"], "(n),(n),()->(n)", target="cuda")
    def accumulate(row, weights, start, out):
        for i in range(len(row)):
            start += row[i] * weights[i]
            out[i] = start

    return accumulate


@pytest.mark.parametrize(("order", "key"), VIEWS, ids=str)
def test_a_gufunc_declared_contiguous(declared_gufunc, order, key):
    cuda, host, want = gpu(), numbers(4, 6, order=order), np.zeros((4, 6), order=order)
    weights, out = numbers(host[key].shape[1]), cuda.to_device(want)
    declared_gufunc(cuda.to_device(host)[key], weights, 5.0, out[key])
    want[key] = 5 + np.cumsum(host[key] * weights, axis=-1)
    assert_array_equal(out.copy_to_host(), want)


def add_row_number(a):
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            a[i, j] += 100 * i


@pytest.mark.parametrize("declared", ["f8[:, ::1]", "f8[::1, :]"])
def test_a_kernel_declared_contiguous(declared):
    cuda = gpu()
    kernel = cuda.jit(f"void({declared})")(add_row_number)
    for order, key in VIEWS:
        want = numbers(4, 6, order=order)
        device = cuda.to_device(want)
        kernel[1, 1](device[key])
        kernel.forall(1, tpb=1)(device[key])
        add_row_number(want[key])
        add_row_number(want[key])
        assert_array_equal(device.copy_to_host(), want)
    for order, wrap in itertools.product("CF", [np.asarray, cuda.InOut]):
        got, want = numbers(4, 6, order=order), numbers(4, 6)
        kernel[1, 1](wrap(got))
        add_row_number(want)
        assert_array_equal(got, want)


def test_a_kernel_that_needs_its_declared_layout_is_launched_with_a_note():
    cuda = gpu()
    first = cuda.jit("f8(f8[::1])", device=True)(lambda a: a[0])

    @cuda.jit("void(f8[::1])")
    def kernel(a):
        a[0] = 2 * first(a)

    device = cuda.to_device(numbers(4))
    with journal.listening() as events:
        kernel[1, 1](device[::2])
    assert [(e.action, e.detail[:28]) for e in own_events(events)] == [
        ("note", "argument 1 is not contiguous")
    ]
    assert device[0] == 2


def split_rows(a, out):
    split = a.reshape(2, 2, 3)
    for i, j, k in np.ndindex(2, 2, 3):
        out[i, j, k] = split[i, j, k]


def test_reshape_of_a_fortran_array_in_a_kernel():
    cuda, host = gpu(), numbers(4, 3, order="F")
    out = cuda.device_array((2, 2, 3))
    cuda.jit(split_rows)[1, 1](cuda.to_device(host), out)
    assert_array_equal(out.copy_to_host(), host.reshape(2, 2, 3))


def test_what_reshape_in_a_kernel_tells_the_journal():
    from numba import cuda, float64

    def flatten(a):
        a.reshape(a.size)[0] = 1

    for source, fired in ((float64[::1, :], {"stride-aware-indexing"}), (float64[:, ::1], set())):
        with journal.listening() as events:
            cuda.compile_ptx(split_rows, (source, float64[:, :, :]), cc=(8, 0))
        assert {event.rule for event in events} == fired
    with pytest.warns(kshim.KshimWarning, match="cannot flatten"):
        cuda.compile_ptx(flatten, (float64[::1, :],), cc=(8, 0))


@pytest.mark.parametrize("shapes", [((4,), (1, 4)), ((1, 4), (4,)), ((4,), (4,)), ((4,), (3, 4))], ids=str)
def test_a_gufunc_keeps_a_loop_axis_of_length_one(shapes):
    from numba import guvectorize

    gpu()

    @guvectorize(["void(f8[:], f8[:], f8[:])"], "(n),(n)->(n)", target="cuda")
    def add_rows(a, b, out):
        for i in range(len(out)):
            out[i] = a[i] + b[i]

    a, b = (numbers(*shape) for shape in shapes)
    assert_array_equal(add_rows(a, b), a + b, strict=True)


def flatten_if_asked(a):
    if a[0, 0] < 0:
        a.reshape(a.size)[0] = 1


def double_as_declared():
    from numba import cuda, float64

    def double(a):
        a[0, 0, 0] *= 2

    def kernel(a):
        inner(a.reshape(4, 3, 1))

    inner = cuda.jit((float64[::1, :, :],), device=True)(double)
    return kernel


def test_reshapes_that_may_be_right_compile_with_only_a_note():
    from numba import cuda, float64

    def reshape_twice(a):
        view = a.reshape(4, 3, 1)
        view.reshape(4, 3)[0, 0] = 1

    for kernel in (flatten_if_asked, reshape_twice):
        with journal.listening() as events:
            cuda.compile_ptx(kernel, (float64[::1, :],), cc=(8, 0))
        assert [event.action for event in own_events(events)] == ["note"]


@NEEDS_GPU
@right.script
def test_kernels_that_are_right_whatever_the_layout():
    from numba import cuda

    first = cuda.jit("f8(f8[::1])", device=True)(lambda a: a[0])

    @cuda.jit("void(f8[::1])")
    def needs_its_layout(a):
        a[0] = 2 * first(a)

    @cuda.jit("void(f8[:, ::1])")
    def treats_all_alike(a):
        for i, j in np.ndindex(a.shape):
            a[i, j] += 1

    reshapes = cuda.jit(flatten_if_asked), cuda.jit(double_as_declared())

    def run():
        vector, matrix = cuda.to_device(numbers(4)), cuda.to_device(numbers(4, 3, order="F"))
        needs_its_layout[1, 1](vector[::2])
        for kernel in (treats_all_alike, *reshapes):
            kernel[1, 1](matrix)
        return vector.copy_to_host(), matrix.copy_to_host()

    return run


def test_a_kernel_that_is_compiled_for_other_strides_is_cached_too(python):
    gpu()
    program = """
        import kshim, numpy as np
        from numba import cuda

        @cuda.jit("void(f8[::1])", cache=True)
        def kernel(a):
            a[1] = 1

        kernel[1, 1](cuda.to_device(np.zeros(4))[::2])
        print([sum(one.stats.cache_hits.values()) for one in kernel.kshim_variants.values()])
    """
    assert [python(program).stdout for _ in range(2)] == ["[0]\n", "[1]\n"]
