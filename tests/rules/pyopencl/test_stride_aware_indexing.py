"""`pyopencl.array` and `pyopencl.clmath` on seeded random layouts, against NumPy."""

import operator

import numpy as np
import pytest

from kshim import journal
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
