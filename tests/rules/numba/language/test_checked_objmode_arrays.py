"""Arrays that an `objmode` block returns with another type than it declares."""

from functools import cache

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, objmode, types  # noqa: E402

pytestmark = pytest.mark.host("numba")

GRID = np.arange(6.0).reshape(2, 3)
SECONDS = types.NPDatetime("s")[:]
returned = []


def fetch():
    return returned.pop()


@cache
def reader(declared):
    @njit
    def read():
        with objmode(y=declared):
            y = fetch()
        return y, [y.flat[at] for at in range(y.size)]

    return read


def through(declared, array):
    returned.append(array)
    return reader(declared)()


@pytest.mark.parametrize(
    ("declared", "array"),
    [
        (types.float64[:, ::1], GRID.astype(np.int64)),
        (types.float64[:, ::1], GRID.T),
        (types.float64[:, ::1], GRID[:, ::2].astype(">f8")),
        (types.float64[:, ::1], GRID.astype(np.complex64)),
        (types.uint64[:], np.array([1.0, 2.0**63])),
        (SECONDS, np.array(["2020-01-02"], "M8[D]")),
    ],
)
def test_the_values_are_kept(declared, array):
    assert through(declared, array)[1] == list(array.flat)


@pytest.mark.parametrize(
    ("declared", "array"),
    [
        (types.float64[:, ::1], np.array([[2**53 + 1]])),
        (types.float64[:, ::1], np.array([[1j]], np.complex64)),
        (types.float64[:, ::1], GRID.astype(object)),
        (types.float64[:, ::1], GRID.ravel()),
        (types.uint64[:], np.array([-1])),
        (types.uint64[:], np.array([0.5, np.nan])),
        (SECONDS, np.array([1500], "M8[ms]")),
    ],
)
def test_a_loss_is_refused(declared, array):
    with pytest.raises(TypeError, match="cannot be converted to the declared"):
        through(declared, array)


def test_an_array_of_the_declared_type_is_not_copied():
    assert through(types.float64[:, ::1], GRID)[0] is GRID


def test_arrays_in_tuples_and_lists():
    @njit
    def kernel():
        with objmode(pair="Tuple((int64, float64[:]))", rows="List(float64[::1])"):
            pair, rows = (1, np.arange(3)), [np.arange(6.0)[::2]]
        return pair[1][2], rows[0][1]

    assert kernel() == (2, 2)


def test_a_view_is_copied_only_if_nothing_writes_to_it():
    @njit
    def read(a):
        with objmode(y="float64[::1]"):
            y = a[::2]
        result = np.zeros(1)
        result[0] = y[1]
        return result

    @njit
    def write(a):
        with objmode(y="float64[::1]"):
            y = a[::2]
        y[1] = 7

    assert read(np.arange(6.0)) == 2
    with pytest.raises(TypeError, match="shares memory"):
        write(np.arange(6.0))


def test_a_cached_function_converts_too(python):
    program = """
        import kshim
        import numpy as np
        from numba import njit, objmode

        @njit(cache=True)
        def kernel():
            with objmode(y="float64[:]"):
                y = np.arange(3)
            return y[2]

        print(kernel(), len(kernel.stats.cache_hits))
    """
    assert [python(program).stdout for _ in range(2)] == ["2.0 0\n", "2.0 1\n"]
