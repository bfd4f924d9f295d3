import operator
import sys

import numpy as np
import pytest

from kshim.core import journal
from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("pyopencl")
cl = pytest.importorskip("pyopencl")
cla = pytest.importorskip("pyopencl.array")

RULE = "copy-overlapping-operands"
START = np.arange(3, 3003, dtype=np.int32) * 7 % 1001 + 1
PAIRS = {
    "right": lambda a: (a[1:], a[:-1]),
    "left": lambda a: (a[:-40], a[40:]),
    "mirror": lambda a: (a, a[::-1]),
    "stepped": lambda a: (a[:1500], a[::2]),
    "rows": lambda a: (a.reshape(50, 60)[1:], a.reshape(50, 60)[:-1]),
    "fortran": lambda a: (a.reshape(50, 60).T[:, 1:], a.reshape(50, 60).T[:, :-1]),
    "transposed": lambda a: (a[:2500].reshape(50, 50), a[:2500].reshape(50, 50).T),
}


def assign(target, source):
    target[...] = source


def check(queue, statement, on_host=None, allocator=None):
    got, want = cla.to_device(queue, START, allocator), START.copy()
    statement(got)
    (on_host or statement)(want)
    np.testing.assert_array_equal(got.get(), want)


@pytest.mark.parametrize("pair", PAIRS)
def test_statements(queue, pair):
    for update in (assign, operator.iadd, operator.isub, operator.imul, operator.ixor):
        check(queue, lambda a, update=update: update(*PAIRS[pair](a)))


def test_an_element_of_the_target_as_a_scalar(queue):
    check(queue, lambda a: operator.isub(a, a[0]))


def test_functions_with_out(queue):
    order = np.random.default_rng(0).permutation(START.size).astype(np.int32)
    indices = cla.to_device(queue, order)
    check(
        queue, lambda a: cla.maximum(a[:-1], a[1:], out=a[1:]), lambda a: np.maximum(a[:-1], a[1:], out=a[1:])
    )
    check(queue, lambda a: cla.take(a, indices, a), lambda a: assign(a, a[order]))
    check(queue, lambda a: a.setitem(indices, a), lambda a: a.put(order, a.copy()))
    check(
        queue,
        lambda a: cla.if_positive(a[:-1] - 500, a[:-1], a[1:], out=a[1:]),
        lambda a: assign(a[1:], np.where(a[:-1] > 500, a[:-1], a[1:])),
    )


def test_a_users_elementwise_kernel(queue):
    from pyopencl.elementwise import ElementwiseKernel

    kernel = ElementwiseKernel(queue.context, "int *z, int *x", "z[i] += 2 * x[i]")
    check(queue, lambda a: kernel(a[1:], a[:-1]), lambda a: operator.iadd(a[1:], 2 * a[:-1]))


def test_other_ways_to_share_memory(queue):
    from pyopencl.tools import ImmediateAllocator, MemoryPool, SVMAllocator

    def through_a_sub_buffer(a):
        skip = queue.device.mem_base_addr_align // 8
        tail = cla.Array(queue, a.size - skip // 4, a.dtype, data=a.base_data[skip:])
        tail += a[: tail.size]

    def on_host(a):
        skip = queue.device.mem_base_addr_align // 32
        a[skip:] += a[:-skip]

    check(queue, through_a_sub_buffer, on_host)
    for allocator in (MemoryPool(ImmediateAllocator(queue)), SVMAllocator(queue.context, queue=queue)):
        check(queue, lambda a: operator.iadd(a[1:], a[:-1]), allocator=allocator)


def test_operands_that_share_no_element_are_not_copied(queue):
    a = cla.to_device(queue, START)
    with journal.listening() as events:
        a[:1500] += a[1500:]
        a += a
        a[5:] *= a[5:]
        a[::2] = a[1::2]
    assert RULE not in [event.rule for event in events]


@right.script
def test_a_shift_of_equal_values_and_a_buffer_that_is_dropped():
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))

    def run():
        a = cla.to_device(queue, np.full(50, 7, np.int32))
        references = sys.getrefcount(a.base_data)
        a[1:] = a[:-1]
        a += a + 1
        return a.get(), sys.getrefcount(a.base_data) - references

    return run


@right.script(fires=False)
def test_a_kernel_that_reads_its_own_store_under_another_shape():
    from pyopencl.elementwise import ElementwiseKernel

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    kernel = ElementwiseKernel(queue.context, "int *z, int *x, int *w", "z[i] = i; w[i] = x[i]")

    def run():
        a, w = cla.to_device(queue, START.reshape(50, 60)), cla.to_device(queue, START)
        kernel(a, a.ravel(), w)
        assert w.get().tolist() == list(range(START.size))
        return w.get()

    return run


test_the_advice = advice(
    "pyopencl/overlap__shift_add", ("a[:-1]\n    return a.get()", "a[:-1].copy()\n    return a.get()")
)
