"""Users' kernels: cured where the operation pairs elements, and otherwise left exactly as they were."""

import numpy as np
import pytest

from kshim.errors import KshimWarning
from tests.rules.pyopencl.arrays import cl, cla, compare, put

pytestmark = [pytest.mark.host("pyopencl"), pytest.mark.filterwarnings("error::kshim.errors.KshimWarning")]

C = np.arange(12, dtype=np.float32).reshape(3, 4)
F = np.asfortranarray(C**2)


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
        ("index_as_value", "z[i] = x[i] + i", F.ravel("F").reshape(3, 4) + C),
    ],
)
def test_ambiguous_kernel_is_left_alone_with_one_warning(queue, name, operation, want):
    kernel = elementwise(queue, "float *z, float *x", operation, name)
    z, x = cla.to_device(queue, C), cla.to_device(queue, F)
    with pytest.warns(KshimWarning, match=f"stride-aware-indexing.*{name}") as caught:
        kernel(z, x)
        kernel(z, x)
    assert len(caught) == 1
    np.testing.assert_array_equal(z.get(), want)


def test_transposing_by_a_flat_copy_is_left_alone(queue):
    z = cla.zeros(queue, (4, 3), np.float32)
    with pytest.warns(KshimWarning, match="differ in shape"):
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
    with pytest.warns(KshimWarning, match="own_sum.*own index into 'y'"):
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
    with pytest.warns(KshimWarning, match="by_two"):
        kernel(cla.arange(queue, 8, dtype=np.int32)[::2], out).wait()
    assert out.get().tolist() == [0, 2, 6, 12]
