import numpy as np
import pytest
from numpy import s_
from numpy.testing import assert_array_equal

from kshim.core import journal
from tests.gpu import MARKS, NEEDS_GPU, gpu, numbers
from tests.harm import right

pytestmark = MARKS

# More elements than a GPU has threads in flight, so that late threads see what early ones wrote.
SIDE = 2048
PAIRS = [(s_[1:], s_[:-1]), (s_[:-1], s_[1:]), (s_[:], s_[::-1]), (s_[:, 1:], s_[:, :-1]), (s_[:], s_[5:6])]


@pytest.fixture(scope="module")
def add():
    from numba import vectorize

    gpu()

    @vectorize(["f8(f8, f8)"], target="cuda")
    def add(a, b):
        return a + b

    return add


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        *((s_[1:], s_[:-1], True), (s_[:], s_[::-1], True), (s_[:], s_[2], True), (s_[:, 1], s_[1], True)),
        *(
            (s_[:], s_[:], False),
            (s_[:, 0], s_[:, 1], False),
            (s_[::2], s_[1::2], False),
            (s_[:0], s_[:], False),
        ),
    ],
    ids=str,
)
def test_which_views_clash(first, second, clash):
    pytest.importorskip("numba.cuda")  # a host is imported before its rules
    from kshim.memory.layout import View
    from kshim.rules.numba_cuda.copy_overlapping_operands import _clash

    host = numbers(6, 6)
    one, other = (View(v.ctypes.data, v.shape, v.strides, 8) for v in (host[first], host[second]))
    assert _clash(one, other) == _clash(other, one) == clash


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("target", "source"), PAIRS, ids=str)
def test_assignment(target, source, order):
    host = numbers(SIDE, SIDE, order=order)
    device = gpu().to_device(host)
    # numba-cuda takes time in proportion to a reversed view's size to make it, so the layouts are given.
    device[target] = view(device, host, source)
    host[target] = host[source]
    assert_array_equal(device.copy_to_host(), host)


def view(device, host, key):
    part = host[key]
    memory = device.gpu_data.view(part.ctypes.data - host.ctypes.data)
    return type(device)(part.shape, part.strides, part.dtype, gpu_data=memory)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("target", "source"), PAIRS, ids=str)
def test_ufunc_output(add, target, source, streamed):
    cuda, host = gpu(), numbers(SIDE, SIDE)
    device = cuda.to_device(host)
    out = view(device, host, target)
    add(out, view(device, host, source), out=out, stream=cuda.stream() if streamed else 0)
    cuda.synchronize()
    np.add(host[target], host[source], out=host[target])
    assert_array_equal(device.copy_to_host(), host)


@pytest.mark.parametrize("by_name", [False, True])
def test_gufunc_output(by_name):
    from numba import guvectorize

    cuda = gpu()

    @guvectorize(["void(f8[:], f8[:])"], "(n)->(n)", target="cuda")
    def double(row, out):
        for i in range(len(row)):
            out[i] = 2 * row[i]

    host = numbers(3, 5)
    device = cuda.to_device(host)
    double(device[:, :-1], out=device[:, 1:]) if by_name else double(device[:, :-1], device[:, 1:])
    host[:, 1:] = 2 * host[:, :-1]
    assert_array_equal(device.copy_to_host(), host)


def test_copy_to_device():
    host = numbers(SIDE * SIDE * 4)
    device = gpu().to_device(host)
    device[1:].copy_to_device(device[:-1])
    assert_array_equal(device.copy_to_host()[1:], host[:-1])


def test_a_source_from_another_library():
    cuda, host = gpu(), numbers(SIDE * SIDE)
    device = cuda.to_device(host)

    class Foreign:
        __cuda_array_interface__ = device[:-1].__cuda_array_interface__

    device[1:] = Foreign()
    assert_array_equal(device.copy_to_host()[1:], host[:-1])


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_reduce_leaves_its_operand_alone(add, size, streamed):
    cuda, host = gpu(), numbers(size)
    device = cuda.to_device(host, stream=cuda.stream() if streamed else 0)
    assert add.reduce(device) == add.reduce(host) == host.sum()
    assert_array_equal(device.copy_to_host(), host)


def test_views_that_share_no_element_are_not_copied(add):
    device = gpu().to_device(numbers(4, 4))
    with journal.listening() as events:
        device[:, 0] = device[:, 1]
        add(device, device, out=device)
        add(device[0], device[1], out=device[2])
    assert not events


@NEEDS_GPU
@right.script
def test_a_shift_of_equal_values_and_a_reduction_whose_operand_is_dropped():
    from numba import cuda, vectorize

    @vectorize(["f8(f8, f8)"], target="cuda")
    def add(a, b):
        return a + b

    def run():
        device = cuda.to_device(np.full(50, 7.0))
        device[1:] = device[:-1]
        return device.copy_to_host(), add.reduce(cuda.to_device(1 / numbers(100)))

    return run
