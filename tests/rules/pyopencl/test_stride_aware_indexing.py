"""`pyopencl.array`, `pyopencl.clmath` and users' kernels on seeded random layouts, against NumPy."""

import operator
import re
from contextlib import contextmanager

import numpy as np
import pytest

from kshim.core import journal
from kshim.errors import KshimWarning
from tests.harm import right
from tests.rules.pyopencl.arrays import cl, cla, compare, put
from tests.rules.views import random_shape, random_view

clmath = pytest.importorskip("pyopencl.clmath")
pytestmark = [pytest.mark.host("pyopencl"), pytest.mark.filterwarnings("error::kshim.errors.KshimWarning")]


def same(function, dtypes):
    return function, function, dtypes


def put_scalar(a):
    a[...] = 3


def put_reversed(a):
    a[:] = a[::-1]


def add_own_reverse(a):
    a += a[::-1]


OPERATIONS = {
    **{
        name: same(getattr(operator, name), "ff")
        for name in ["add", "sub", "mul", "truediv", "pow", "iadd", "isub", "imul", "itruediv"]
    },
    **{name: same(getattr(operator, name), "ff") for name in ["eq", "ne", "lt", "le", "gt", "ge"]},
    **{name: same(getattr(operator, name), "ii") for name in ["and_", "or_", "xor", "iand", "ior", "ixor"]},
    "mixed dtypes": same(operator.add, "bd"),
    "unary": same(lambda a: (-a, +a, abs(a), ~a, a & 5), "i"),
    "scalars": same(lambda a: (a + 0, a + 2, 2 - a, a * 3, a / 2, 2 / a, a**2, 2**a, a > 4, a <= 4), "f"),
    "wider scalar": same(lambda a: a + np.float64(1), "f"),
    "in-place scalars": same(lambda a: operator.isub(operator.imul(a, 2), 1), "f"),
    "device scalar": (lambda a: a * cla.sum(a), lambda a: a * a.sum(), "f"),
    "complex": same(lambda a: (a.real, a.imag, a.conj(), abs(a)), "D"),
    "imag of real": same(lambda a: a.imag, "f"),
    "astype": same(lambda a: (a.astype(np.int16), a.astype(np.float32), a.copy()), "f"),
    "mul_add": (lambda a, b: a.mul_add(2, b, 3), lambda a, b: 2 * a + 3 * b, "ff"),
    "reverse": (lambda a: a.reverse(), np.flip, "f"),
    "fill": (lambda a: a.fill(7), lambda a: a.fill(7), "f"),
    "assign": same(put, "ff"),
    "assign bytes": same(put, "bb"),
    "assign and convert": same(put, "df"),
    "assign a scalar": same(put_scalar, "f"),
    "assign own reverse": same(put_reversed, "f"),
    "add own reverse": same(add_own_reverse, "f"),
    "reshape": same(lambda a: (a.ravel(), a.ravel("F"), a.reshape(1, -1), a.squeeze(), a.T), "f"),
    "like": (
        lambda a: (cla.zeros_like(a), cla.empty_like(a).fill(1)),
        lambda a: (np.zeros_like(a), np.ones_like(a)),
        "f",
    ),
    "extremes": (
        lambda a, b: (cla.maximum(a, b), cla.minimum(a, b)),
        lambda a, b: (np.maximum(a, b), np.minimum(a, b)),
        "ff",
    ),
    "maximum into": (cla.maximum, lambda a, b, out: np.maximum(a, b, out=out), "fff"),
    "if_positive": (
        lambda c, a, b: cla.if_positive(c - 5, a, b),
        lambda c, a, b: np.where(c > 5, a, b),
        "fff",
    ),
    "if_positive of scalars": (
        lambda c: cla.if_positive(operator.isub(c, 5), np.float64(1), np.float64(2)),
        lambda c: np.where(operator.isub(c, 5) > 0, 1, 2),
        "f",
    ),
    "logical": (
        lambda a, b: (cla.logical_and(a > 4, b > 4), cla.logical_or(a - 4, 0), cla.logical_not(a > 4)),
        lambda a, b: ((a > 4) & (b > 4), a != 4, a <= 4),
        "ff",
    ),
    "logical into": (
        lambda a, b, out: cla.logical_and(a > 4, b, out=out),
        lambda a, b, out: np.logical_and(a > 4, b, out=out),
        "fbb",
    ),
    "reductions": (
        lambda a: (cla.sum(a), cla.min(a), cla.max(a), a.all(), (a > 8).any()),
        lambda a: (a.sum(), a.min(), a.max(), a.all(), (a > 8).any()),
        "f",
    ),
    "dot": (lambda a, b: (cla.dot(a, b), cla.vdot(a, b.ravel())), lambda a, b: (np.vdot(a, b),) * 2, "ff"),
    "joining": (
        lambda *a: (
            cla.concatenate(a),
            *(cla.stack(a, axis) for axis in range(a[0].ndim + 1)),
            cla.hstack(a),
        ),
        lambda *a: (
            np.concatenate(a),
            *(np.stack(a, axis) for axis in range(a[0].ndim + 1)),
            np.concatenate(a, -1),
        ),
        "ff",
    ),
    "unary math": (lambda a: (clmath.sqrt(a), clmath.log(a)), lambda a: (np.sqrt(a), np.log(a)), "f"),
    "binary math": (
        lambda a, b: (clmath.atan2(a, b), clmath.fmod(a, b), clmath.ldexp(a, b)),
        lambda a, b: (np.arctan2(a, b), np.fmod(a, b), np.ldexp(a, b.astype(int))),
        "ff",
    ),
    "two results": (
        lambda a: (*clmath.frexp(a), *clmath.modf(a)),
        lambda a: (*np.frexp(a), *np.modf(a)),
        "f",
    ),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_operation(queue, name):
    compare(queue, *OPERATIONS[name])


def test_vector_operations(queue):
    compare(queue, lambda a: cla.cumsum(a), np.cumsum, "i", ranks=[1])
    compare(
        queue, lambda a: cla.diff(cla.concatenate([a, a])[::-1]), lambda a: np.diff([*a, *a][::-1]), "f", [1]
    )


def test_flat_indices_count_in_c_order(queue):
    def indices(a):
        return np.arange(a.size, dtype=np.int32)[::-1][::2]

    def on_device(a, b):
        chosen = cla.arange(queue, a.size, dtype=np.int32)[::-1][::2]
        return cla.take(a, chosen), cla.subset_max(chosen, a), cla.subset_dot(chosen, a, b)

    def on_host(a, b):
        return a.take(indices(a)), a.take(indices(a)).max(), (a * b).take(indices(a)).sum()

    compare(queue, on_device, on_host, "ff")


def test_assignment_through_indices(queue):
    def on_device(a, b):
        a[cla.arange(queue, a.size, dtype=np.int32)[::-1]] = b

    compare(queue, on_device, lambda a, b: put(a[::-1], b), "ff", ranks=[1])


def test_every_math_function_takes_views(queue):
    functions = [f for f in vars(clmath).values() if getattr(f, "__module__", "") == clmath.__name__]
    unary = [f for f in functions if f.__name__ == "f"]
    assert len(unary) > 30
    assert all(hasattr(f, "__wrapped__") for f in unary)


def test_transfers_between_any_layouts(queue):
    rng = np.random.default_rng(0)
    for _ in range(100):
        shape, dtype = random_shape(rng), rng.choice(["i1", "i2", "c16"])
        there, sent, received = (random_view(rng, shape, dtype) for _ in range(3))
        base = cla.to_device(queue, there.base)
        if rng.random() < 0.5:
            there.of(base).set(sent.host)
        else:
            there.of(base)[...] = sent.host
        there.host[...] = sent.host
        np.testing.assert_array_equal(base.get(), there.base)
        there.of(base).get(ary=received.host)
        np.testing.assert_array_equal(received.host, sent.host)
        np.testing.assert_array_equal(cla.to_device(queue, sent.host).get(), sent.host)
        np.testing.assert_array_equal(there.of(base).map_to_host(), sent.host)


def test_random_numbers_fill_only_the_view(queue):
    from pyopencl.clrandom import PhiloxGenerator

    a = cla.zeros(queue, (3, 4), np.float32)
    PhiloxGenerator(queue.context, seed=1).fill_uniform(a[:, ::2], a=1, b=2)
    assert (a.get() >= 1).tolist() == [[True, False] * 2] * 3


def test_records_of_an_odd_size(queue):
    host = np.arange(36, dtype=np.uint8).view("V3").reshape(3, 4)
    assert cla.to_device(queue, host)[::-1, 1::2].get().tobytes() == host[::-1, 1::2].tobytes()


def test_results_keep_fortran_order(queue):
    f = cla.to_device(queue, np.ones((3, 4), np.float32, order="F"))
    assert all(result.flags.f_contiguous for result in (f > 0, f.astype(np.int16), f[::2] + 1))


def test_slice_against_its_step_is_empty(queue):
    a = cla.zeros(queue, (8, 3), np.float32)
    assert [a[2:5:-1].shape, a[5:2].shape, a[..., -1:1].shape] == [(0, 3), (0, 3), (8, 0)]
    assert (a[2:5:-1] + 1).get().shape == (0, 3)


def test_errors_stay_errors(queue):
    a = cla.zeros(queue, (4, 6), np.float32)
    with pytest.raises(ValueError, match="contiguous"):
        a[:, ::2].view(np.int16)
    with pytest.raises(ValueError, match="total size"):
        a.T.reshape(5)
    with pytest.raises(NotImplementedError, match="broadcasting"):
        a[::2] = a[0]
    with pytest.raises(ValueError, match="queue"):
        a.with_queue(None)[::2].get()


def test_nothing_passes_through_the_host(queue, monkeypatch):
    a = cla.arange(queue, 12, dtype=np.float32).reshape(3, 4)
    with monkeypatch.context() as patch:
        patch.setattr(cl, "enqueue_copy", None)
        patch.setattr(cl, "enqueue_map_buffer", None)
        result = a[::-1] + a
    assert result.get().tolist() == [[8, 10, 12, 14]] * 3


def test_operands_of_one_order_are_not_copied(queue):
    with journal.listening() as events:
        for order in "CF":
            a = cla.to_device(queue, np.ones((3, 4), np.float32, order=order))
            assert cla.dot(a + a, clmath.sqrt(a)).get() == 24
    assert not events


def test_out_of_order_queue_and_memory_pool():
    from pyopencl.tools import ImmediateAllocator, MemoryPool

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    pool, host = MemoryPool(ImmediateAllocator(queue)), np.arange(300.0**2).reshape(300, 300)
    a = cla.to_device(queue, host, allocator=pool)
    for array in a, host:
        for _ in range(5):
            array[::2] += array.T[1::2]
    assert (a[::2] + 1).allocator is pool
    np.testing.assert_array_equal(a.get(), host)


C = np.arange(12, dtype=np.float32).reshape(3, 4)
F = np.asfortranarray(C**2)


@contextmanager
def left_with_a_note(pattern):
    with journal.listening() as events:
        yield
    [note] = [f"{event.kernel}: {event.detail}" for event in events if event.action == "note"]
    assert re.search(pattern, note)


def elementwise(queue, arguments, operation, name="elwise_kernel", **options):
    from pyopencl.elementwise import ElementwiseKernel

    return ElementwiseKernel(queue.context, arguments, operation, name, **options)


def reduction(queue, arguments, mapped, name="reduce_kernel"):
    from pyopencl.reduction import ReductionKernel

    return ReductionKernel(queue.context, np.float32, "0", "a + b", mapped, arguments, name)


@pytest.mark.parametrize(
    ("operation", "options"),
    [
        ("z[i] += 2 * x[i] - y[i]", {}),
        ("float4 t = (float4)(x[ (i) ]); /* x[i + 1] */ z[i] = mad(t.x, 2, z[i]) - *(y + i)", {}),
        ("ADD(z, twice(AT(x)) - AT(y))", {
            "preamble": "#define AT(a) a[i]\n#define ADD(a, v) a[i] = a[i] + (v)\n"
            "float twice(float i) { return 2 * i; }"
        }),
        ("float old = z[i]; modf(old + FACTOR * x[i] - y[i], &z[i])", {"options": ["-DFACTOR=2"]}),
        ("for (int k = 0; k < 2; ++k) z[i] += x[i]; if (n == 0) PYOPENCL_ELWISE_CONTINUE; z[i] -= y[i]", {}),
    ],
)  # fmt: skip
def test_elementwise_on_random_layouts(queue, operation, options):
    kernel = elementwise(queue, "float *x, const float *y, float *z", operation, **options)
    compare(queue, kernel, lambda x, y, z: put(z, z + 2 * x - y), "fff")


def test_complex_and_vector_elements(queue):
    kernel = elementwise(queue, "cfloat_t *z, float *x", "z[i].real = x[i]")
    compare(queue, kernel, lambda z, x: put(z.real, x), "Ff")
    vectors = cla.zeros(queue, 6, cl.cltypes.float2)
    elementwise(queue, "float2 *v", "v[i].y = 1")(vectors[::2])
    assert vectors.get()["y"].tolist() == [1, 0] * 3


def test_lookup_table_stays_as_it_is_while_the_rest_is_cured(queue):
    table = np.asfortranarray(np.arange(10, dtype=np.float32).reshape(2, 5))
    kernel = elementwise(queue, "float *z, int *k, float *table", "z[i] = table[k[i]]")
    on_device = cla.to_device(queue, table)
    compare(queue, lambda z, k: kernel(z, k, on_device), lambda z, k: put(z, table.ravel("F")[k]), "fi")


def test_input_that_is_another_view_of_the_output(queue):
    host = np.arange(9, dtype=np.float32).reshape(3, 3)
    a = cla.to_device(queue, host)
    elementwise(queue, "float *x, float *y", "y[i] = x[i] + 1")(a.T, a).wait()
    np.testing.assert_array_equal(a.get(), host.T + 1)


def test_index_and_slice_count_along_a_stepped_vector(queue):
    a = cla.zeros(queue, 8, np.float32)
    elementwise(queue, "float *z", "z[i] = i")(a[::-2], slice=slice(1, 3))
    assert a.get().tolist() == [0, 0, 0, 2, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("name", "operation", "want"),
    [
        ("own_arithmetic", "z[i] = x[i / 4 + i % 4 * 3]", F),
        ("own_pointer", "__global float *p = x + i % 4 * 3; z[i] = p[i / 4]", F),
        ("own_output_index", "z[i % 3 * 4 + i / 3] = x[i]", F),
        ("changed_index", "long k = i; i = k / 4 + k % 4 * 3; float v = x[i]; i = k; z[i] = v", F),
    ],
)
def test_a_kernel_with_its_own_index_is_left_alone(queue, name, operation, want):
    z, x = cla.to_device(queue, C), cla.to_device(queue, F)
    with left_with_a_note(name):
        elementwise(queue, "float *z, float *x", operation, name)(z, x)
    np.testing.assert_array_equal(z.get(), want)


def test_a_kernel_that_pairs_wrong_elements_and_cannot_be_cured_warns_once(queue):
    kernel = elementwise(queue, "float *z, float *x", "z[i] = x[i] + i", "index_as_value")
    z, x = cla.to_device(queue, C), cla.to_device(queue, F)
    with pytest.warns(KshimWarning, match="stride-aware-indexing.*index_as_value") as caught:
        kernel(z, x)
        kernel(z, x)
    assert len(caught) == 1
    np.testing.assert_array_equal(z.get(), F.ravel("F").reshape(3, 4) + C)


def test_transposing_by_a_flat_copy_is_left_alone(queue):
    z = cla.zeros(queue, (4, 3), np.float32)
    with left_with_a_note("differ in shape"):
        elementwise(queue, "float *z, float *x", "z[i] = x[i]", "flat_copy")(z, cla.to_device(queue, F))
    np.testing.assert_array_equal(z.get(), F.T)


def test_table_of_another_shape_and_order_needs_no_warning(queue):
    z = cla.to_device(queue, C)
    elementwise(queue, "float *z, float *t", "z[i] = t[i % 6]")(z, cla.to_device(queue, F)[:, :2])
    np.testing.assert_array_equal(z.get().ravel(), np.tile(F[:, :2].ravel("F"), 2))


def test_reduction_on_random_layouts(queue):
    kernel = reduction(queue, "float *x, float *y", "fabs(x[i] - y[i])")
    compare(queue, kernel, lambda x, y: np.abs(x - y).sum(), "ff")


def test_reduction_of_several_stages(queue):
    host = np.random.default_rng(0).integers(0, 3, (300, 300)).astype(np.float32)
    a = cla.to_device(queue, host)
    result, event = reduction(queue, "float *x, float *y", "fabs(x[i] - y[i])")(a, a.T, return_event=True)
    event.wait()
    assert result.get() == np.abs(host - host.T).sum()


def test_reduction_with_its_own_index_is_left_alone(queue):
    kernel = reduction(queue, "float *x, float *y", "x[i] * y[i / 4 + i % 4 * 3]", "own_sum")
    with left_with_a_note("own_sum.*own index into 'y'"):
        assert kernel(cla.to_device(queue, C), cla.to_device(queue, F)).get() == (C * F).sum()


def test_scans_on_random_views(queue):
    from pyopencl.scan import GenericDebugScanKernel, InclusiveScanKernel

    inclusive = InclusiveScanKernel(queue.context, np.int32, "a + b", "0")
    compare(queue, inclusive, lambda a: np.cumsum(a, out=a), "i", ranks=[1])
    compare(queue, inclusive, lambda a, out: np.cumsum(a, out=out), "ii", ranks=[1])
    rises = GenericDebugScanKernel(
        queue.context,
        np.int32,
        "int *x, int *out",
        "i > 0 && x[i] > x[i - 1]",
        "a + b",
        "0",
        "out[i] = item;",
    )
    compare(queue, rises, lambda x, out: put(out, np.cumsum([0, *(x[1:] > x[:-1])])), "ii", ranks=[1])


def test_copy_if_on_a_reversed_view(queue):
    from pyopencl.algorithm import copy_if

    kept, count, _ = copy_if(cla.arange(queue, 20, dtype=np.int32)[::-3], "ary[i] % 2")
    assert kept.get()[: count.get()].tolist() == [19, 13, 7, 1]


def test_scan_that_allows_for_a_step_itself_is_left_alone(queue):
    from pyopencl.scan import GenericDebugScanKernel

    kernel = GenericDebugScanKernel(
        queue.context,
        np.int32,
        "int *x, int *out",
        "x[2 * i]",
        "a + b",
        "0",
        "out[i] = item;",
        name_prefix="by_two",
    )
    out = cla.zeros(queue, 4, np.int32)
    with left_with_a_note("by_two"):
        kernel(cla.arange(queue, 8, dtype=np.int32)[::2], out).wait()
    assert out.get().tolist() == [0, 2, 6, 12]


def own_queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@right.script
def test_layouts_sums_and_mappings_that_are_right_as_they_are():
    queue = own_queue()
    host = np.asfortranarray(np.random.default_rng(0).random((30, 40), np.float32))
    fortran, ones = cla.to_device(queue, host), cla.to_device(queue, np.ones(host.shape, np.float32))
    permuted = ones.reshape(5, 6, 40).transpose((1, 0, 2))

    def run():
        mapped = ones[:, ::2].map_to_host()
        seen = mapped.copy()
        mapped.base.release(queue)
        return (
            seen,
            cla.dot(fortran, ones).get(),
            cla.dot(ones, fortran).get(),
            cla.zeros_like(permuted).strides,
        )

    return run


@right.script
def test_sums_of_the_right_terms_in_another_order():
    queue = own_queue()
    host = np.asfortranarray(np.random.default_rng(1).random((30, 40), np.float32))
    fortran, ones = cla.to_device(queue, host), cla.to_device(queue, np.ones(host.size, np.float32))
    waves, every = cla.to_device(queue, host * (1 + 2j)), cla.arange(queue, host.size, dtype=np.int32)
    units = cla.to_device(queue, np.ones(host.shape, np.complex64))
    return lambda: [
        each.get()
        for each in (cla.vdot(fortran, ones), cla.subset_dot(every, fortran, fortran), cla.vdot(units, waves))
    ]


@right.script(fires=False)
def test_kernels_that_allow_for_the_order_themselves():
    queue = own_queue()
    transpose = elementwise(queue, "float *z, float *x", "z[i] = x[i]", "transpose")
    reorder = elementwise(queue, "float *z, float *x", "z[i] = x[i / 4 + i % 4 * 3]", "reorder")
    number = elementwise(queue, "float *z, float *x", "z[i] = i; x[i] = i", "number")

    def run():
        x, z, t = (cla.to_device(queue, host) for host in (F, C, C.reshape(4, 3)))
        transpose(t, x)
        reorder(z, x)
        assert (t.get() == F.T).all() and (z.get() == F).all()
        number(z, x)
        return z.get(), x.get()

    return run
