import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@right.script
def test_lists_in_a_tuple_that_are_only_read():
    size, pair = njit(lambda pair: len(pair[0]) + pair[1][0]), ([1.5], [2, 3])
    compiled = with_callers(njit(lambda n: size(([0.5], [n]))), 1)
    return lambda: (size(pair), pair, compiled())


def test_a_list_or_set_in_a_tuple_is_written_back():
    def kernel(pair, *more):
        pair[0].append(pair[1][0].pop())
        more[0].append(len(pair[0]))

    def after(function):
        items, members, other = [1], {5}, [0]
        function((items, (members, 0.5)), other)
        function((items, ({6}, 0.5)), items)
        return items, members, other

    assert after(njit(kernel)) == after(kernel)


@right.script
def test_numbers_that_end_up_as_they_were():
    @njit
    def shuffle(pair):
        pair[0].append(pair[0].pop())
        pair[1].add(pair[1].pop())

    def run():
        pair = [np.float32(0.1)], {np.int8(3)}
        shuffle(pair)
        return [type(item).__name__ for each in pair for item in each]

    return run


@right.script
def test_numpys_items_stay_after_a_change_that_is_undone():
    @numba.njit
    def probe(lists):
        flags, pairs, values = lists
        flags[0], pairs[0], values[0] = True, pairs[0], values[0]

    def run():
        lists = [np.True_], [(np.int32(1), np.float32(0.1))], list(np.array([0.1, np.nan], "f4"))
        probe(lists)
        return [repr(type(item)) for item in (lists[0][0], *lists[1][0], *lists[2])]

    return run


@right.script(fires=False)
def test_items_that_cannot_be_compared_stay():
    @numba.njit
    def probe(pair):
        pair[0][0] = pair[0][0]
        pair[1].add(2.0)
        pair[1].remove(2.0)

    def run():
        labelled, members = [("a", np.float32(0.1))], {np.nan, 1.0}
        probe((labelled, members))
        return type(labelled[0][1]).__name__, np.nan in members

    return run


test_the_advice = advice(
    "numba/list_in_tuple__append",
    (
        "def kernel(pair):\n    pair[0].append(pair[1])\n    return pair[0]",
        "def kernel(items, item):\n    items.append(item)\n    return items",
    ),
    ("(([1], 2))", "([1], 2)"),
)
