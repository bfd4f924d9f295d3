"""Objects that outlive the place where Numba keeps them: defaults, iterators and Python's containers."""

import gc
import sys
import weakref

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import types
from numba.experimental import jitclass
from numba.typed import Dict, List

from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("inline", ["never", "always"])
def test_a_store_reaches_the_default_array(inline):
    store = np.zeros(2)

    @numba.njit
    def bump(part):
        part += 1

    @numba.njit(inline=inline)
    def add(x, total=store):
        total[0] += x
        bump(total[1:])

    add(2.0)
    numba.njit(lambda: add(3.0))()
    assert store.tolist() == [5, 2]


def test_a_default_array_in_a_tuple_or_a_result_is_the_real_one():
    pair = np.zeros(1), np.zeros(1)

    def kernel(both=pair):
        both[1][0] = 4
        return both[0]

    numba.njit(kernel)()[0] = 3
    assert (pair[0][0], pair[1][0]) == (3, 4)


def test_a_default_array_that_is_only_read_stays_a_constant():
    def kernel(out, weights=np.arange(3.0)):  # noqa: B008
        out[:] = weights
        return np.dot(weights, out) * weights

    assert "live-default-arrays" not in agree(kernel, lambda: [np.ones(3)]).fired


def table():
    found = Dict()
    for key in range(5):
        found[key * 7] = key / 2
    return found


def keys(d):
    for key in d:  # noqa: UP028
        yield key


def numbered(d):
    for at, (key, value) in enumerate(d.items()):
        yield at + key + value


def paired(d):
    for (a, b), c in zip(zip(d.keys(), d.values()), d):  # noqa: B905
        for inner in d.values():
            yield a + b + c + inner


@pytest.mark.parametrize("generator", [keys, numbered, paired])
def test_a_generator_goes_through_a_dictionary(generator):
    compiled, d = numba.njit(generator), table()
    assert list(zip(compiled(d), compiled(d), strict=True)) == [(each, each) for each in generator(d)]
    assert numba.njit(lambda d: list(compiled(d)))(d) == list(generator(d))


def test_stored_and_returned_iterators_keep_their_own_positions():
    start = numba.njit(lambda d: iter(d))

    @numba.njit
    def kernel(d):
        cursors = [start(d) for _ in range(3)]
        next(cursors[1])
        return [next(each) for each in cursors]

    d = table()
    assert kernel(d) == [0, 7, 0]
    assert d._opaque.refcount == 1


def test_a_plain_loop_over_a_dictionary_is_left_alone():
    def kernel(d):
        total = 0.0
        for at, key in enumerate(d):
            total += at * d[key]
        return total, max(zip(d.keys(), d.values())), list(enumerate(d))  # noqa: B905

    assert "lasting-dict-iterators" not in agree(kernel, lambda: [table()]).fired


@pytest.mark.parametrize("kind", [list, set])
def test_python_containers_come_back_from_a_typed_list(kind):
    rows = List()
    for n in range(50):
        rows.append(kind([n]))
    others = [kind([-1]) for _ in range(1000)]
    assert list(rows) == [kind([n]) for n in range(50)] and others


@pytest.mark.parametrize("reflected", [False, True])
def test_a_stored_set_is_up_to_date_and_is_let_go_after_its_holder(reflected):
    @jitclass([("seen", types.Set(types.int64, reflected))])
    class Visits:
        def __init__(self, seen):
            self.seen = seen

        def add(self, item):
            self.seen.add(item)

    first = {1}
    visits, watched = Visits(first), weakref.ref(first)
    del first
    visits.add(2)
    assert visits.seen == {1, 2}
    del visits
    gc.collect()
    gc.collect()
    assert watched() is None


def test_a_plain_list_argument_is_left_alone():
    assert "kept-python-containers" not in agree(lambda items: items, lambda: [[1, 2]]).fired


def test_an_instance_that_is_passed_and_returned_is_the_same_object():
    @jitclass([("size", types.int64)])
    class Box:
        def __init__(self, size):
            self.size = size

        def larger(self, other):
            return self if self.size > other.size else other

        def twin(self):
            return Box(self.size)

    small, large = Box(1), Box(2)
    references = sys.getrefcount(large)
    assert small.larger(large) is large and large.larger(small) is large
    assert large.twin() is not large and large.twin().size == 2
    assert sys.getrefcount(large) == references
