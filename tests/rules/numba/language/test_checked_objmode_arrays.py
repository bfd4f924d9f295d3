"""Arrays that an `objmode` block returns with another type than it declares."""

import sys
from functools import cache

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, objmode, types

from tests.harm import right
from tests.rules.advice import advice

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
        return [y[at] for at in np.ndindex(y.shape)]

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
    assert through(declared, array) == list(array.flat)


def test_a_right_declaration_calls_no_python_of_the_rule_and_keeps_no_reference():
    @njit
    def read():
        with objmode(y="Tuple((int64, optional(float64[:, ::1]), List(float64[::1, :])))"):
            y = fetch()
        return y[0]

    other, files = GRID.copy("F"), set()
    count = sys.getrefcount(GRID)
    returned.extend([(1, GRID, [other]), (1, None, [other]), (1, GRID, [other])])
    read()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        read(), read()
    finally:
        sys.setprofile(None)
    assert not [name for name in files if "checked_objmode" in name and name != __file__]
    after = sys.getrefcount(GRID)
    assert after == count


def test_a_list_of_no_rows_is_accepted():
    assert through(types.float64[:, ::1], np.array([])) == []


@pytest.mark.parametrize("dtype", ["i8", "m8[s]"])
def test_bytes_that_mean_the_same(dtype):
    assert through(types.uint64[:], np.array([3, 9], dtype)) == [3, 9]


def test_only_an_array_that_nothing_else_holds_is_copied_for_a_change():
    @njit
    def mark():
        with objmode(y="float64[:, ::1]"):
            y = fetch()
        y[0, 0] = 9
        return y[0, 1]

    kept = np.asfortranarray(GRID)
    returned.append(kept)
    mark()
    returned.append(GRID.copy().T)
    assert (mark(), kept[0, 0]) == (GRID.T[0, 1], 9)


def test_a_new_array_that_is_returned():
    @njit
    def kernel():
        with objmode(y="float64[:]"):
            y = np.arange(3)
        return y

    assert kernel().tolist() == [0, 1, 2]


def test_arrays_in_tuples_and_lists():
    @njit
    def kernel():
        with objmode(pair="Tuple((int64, float64[:]))", rows="List(float64[::1])"):
            pair, rows = (1, np.arange(3)), [np.arange(6.0)[::2]]
        return pair[1][2], rows[0][1]

    assert kernel() == (2, 2)


def test_a_view_is_copied_if_only_other_memory_is_written():
    @njit
    def read(a):
        with objmode(y="float64[::1]"):
            y = a[::2]
        result = np.zeros(1)
        result[0] = y[1]
        return result

    assert read(np.arange(6.0)) == 2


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


@right((np.sin(np.arange(60.0)).reshape(6, 10), np.array([2**53 + 1, 0])))
def test_arrays_that_numba_reads_rightly_as_they_are(m, large):
    with objmode(turned="float64[:, ::1]"):
        turned = m.T
    with objmode(counts="float64[:]"):
        counts = large + 0
    return turned.mean(), len(counts), counts[1]


@right((np.ones((2, 2)), [np.ones((1, 1))]), callers=False)
def test_arrays_that_are_returned_or_stored(m, kept):
    with objmode(turned="float64[:, ::1]"):
        turned = m.T
    with objmode(stored="float64[:, ::1]"):
        stored = m[:, ::-1]
    kept[0] = stored
    return turned


@right((np.arange(4.0),), callers=False, parallel=True)
def test_a_block_after_a_parallel_loop(values):
    doubled = values * 2
    with objmode(running="float64[:]"):
        running = np.cumsum(doubled)
    return running[3]


test_the_advice = advice(
    "numba/objmode_array__integers_as_floats", ("a.argsort()", "a.argsort().astype(float)")
)
