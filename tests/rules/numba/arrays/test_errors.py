import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@numba.vectorize
def root(x):
    if x < 0:
        raise ValueError("negative")
    return x**0.5


def test_a_ufunc_raises_for_a_scalar_and_within_an_expression():
    function = numba.njit(lambda x, v: root(x) + (root(v) + 1)[0])
    assert function(4.0, np.array([9.0])) == 6
    for x, v in (-1.0, 9.0), (4.0, -1.0):
        with pytest.raises(ValueError, match="negative"):
            function(x, np.array([v]))


def test_the_exception_of_a_ufunc_can_be_caught():
    def kernel(x):
        try:
            return root(x)
        except Exception:
            return -5.0

    agree(kernel, lambda: [-1.0], lambda: [4.0])


def test_a_gufunc_raises():
    @numba.guvectorize("void(f8[:], f8[:])", "(n)->(n)")
    def first(v, out):
        if v[0] < 0:
            raise ValueError("negative")

    with pytest.raises(ValueError, match="negative"):
        numba.njit(lambda v: first(v, v.copy()))(-np.ones(2))


def test_a_ufunc_that_cannot_raise_is_left_alone():
    twice = numba.vectorize(lambda x: 2 * x)
    assert agree(lambda x: twice(x), lambda: [3.0]).fired == set()


def test_operands_must_broadcast_to_the_output():
    shapes = (2, 3), (1, 3), (2, 1)
    inputs = [lambda shape=shape: [np.ones(shape), np.zeros((2, 3))] for shape in shapes]
    function = agree(lambda a, out: np.add(a, 1, out), *inputs).function
    for a, out in ((2, 4), (2, 3)), ((2, 2), (2, 3)), ((2, 3), (1, 3)):
        with pytest.raises(ValueError, match="broadcast"):
            function(np.ones(a), np.zeros(out))


def test_a_mask_is_held_against_its_own_axis():
    def kernel(m, mask):
        m[:, mask] = 0

    function = agree(kernel, lambda: [np.ones((2, 3)), np.array([True, False, True])]).function
    for length in 2, 4:
        with pytest.raises(IndexError, match="boolean index"):
            function(np.ones((2, 3)), np.zeros(length, bool))


def test_an_index_range_may_be_empty_but_not_negative():
    def kernel(shape):
        return len(list(np.ndindex(shape)))

    function = agree(kernel, lambda: [(2, 3)], lambda: [(0, 3)]).function
    with pytest.raises(ValueError, match="negative"):
        function((2, -1))
