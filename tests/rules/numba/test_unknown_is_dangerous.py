"""Programs whose attributes, methods and calls are not what their names suggest."""

import ctypes
from collections import namedtuple

import pytest

np = pytest.importorskip("numpy")
numba = pytest.importorskip("numba")

from numba.experimental import jitclass
from numba.extending import overload

from tests.rules.numba.kernels import agree, matrix, vector, views

pytestmark = [pytest.mark.host("numba"), pytest.mark.filterwarnings("error::kshim.KshimWarning")]

Totals = namedtuple("Totals", "size shape ndim")


@jitclass([("buffer", numba.float64[:])])
class Store:
    def __init__(self, buffer):
        self.buffer = buffer

    def copy(self):
        return self.buffer[1:]

    def __getitem__(self, k):
        self.buffer[k] += 1
        return 0.5

    def __len__(self):
        self.buffer[0] -= 3
        return 2

    @property
    def size(self):
        self.buffer[1] *= 2
        return 3


def test_fields_named_like_an_arrays():
    def kernel(totals, data):
        large = [x for x in data if x > 4]
        totals.size[0] = len(large)
        totals.shape[1] += sum(large)
        totals.ndim[2] = 7

    agree(kernel, lambda: [Totals(vector(), vector(), vector()), vector()])


def test_a_method_named_like_an_arrays():
    def kernel(buffer):
        store = Store(buffer)
        for n in [k + 1 for k in range(2)]:
            part = store.copy()
            part[n] = -n

    agree(kernel, lambda: [vector()])


def test_methods_that_are_called_without_being_named():
    def kernel(a):
        store = Store(a)
        return a * 2.0 + store[0], a * 3.0 + store.size, a * 4.0 + len(store)

    agree(kernel, lambda: [vector()])


def test_a_c_function_that_is_given_an_address():
    @numba.cfunc(numba.float64(numba.types.CPointer(numba.float64)))
    def clear_first(pointer):
        pointer[0] = 0.0
        return 1.0

    clear = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p)(clear_first.address)

    def kernel(a):
        address = a.ctypes.data
        return a * 2.0 - clear(address)

    agree(kernel, lambda: [vector()])


def test_a_store_to_an_array_that_was_yielded():
    def kernel(n):
        for size in [k + 2 for k in range(n)]:
            block = np.zeros(size)
            yield block
            block[1] = size

    np.testing.assert_equal(list(numba.njit(kernel)(3)), list(kernel(3)))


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

    # NumPy 2.0 reads indices that it has overwritten, so the interpreter is no reference here.
    links = np.array([[9, 9, 9, 9], [1, 2, 0, 0]])
    numba.njit(kernel)(links)
    assert links.tolist() == [[9, 9, 9, 9], [3, 3, 3, 0]]


def test_keyword_and_star_arguments():
    @numba.njit
    def clear(keep, target):
        target[0] = keep[0] - 100
        return 1.0

    def kernel(a, b):
        pair = (b, a)
        return a * 2.0 + clear(target=a, keep=b), b * 2.0 + clear(*(a, b)), a * 3.0 + clear(*pair)

    agree(kernel, lambda: [vector(), vector() + 1])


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
