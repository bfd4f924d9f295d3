import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba.typed import Dict

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def typed(count):
    table = Dict()
    table.update((key, np.full(1, key)) for key in range(count))
    return table


def test_a_loop_visits_the_keys_that_the_dict_had():
    def kernel(table, added, deletes):
        seen = 0
        for key, value in table.items():
            seen += 1 + value[0]
            if deletes:
                del table[key]
            for step in range(added):
                table[100 * key + step + 100] = value
        return seen

    def with_gaps():
        table = typed(5)
        del table[0], table[2]
        return [table, 0, True]

    changes = [(5, 0, True), (2, 1, False), (1, 30, False)]
    same(kernel, with_gaps, *(lambda n=n, change=change: [typed(n), *change] for n, *change in changes))


def test_a_finished_loop_stays_finished():
    @numba.njit
    def kernel(table):
        keys = iter(table)
        for key in keys:
            del table[key]
        table[-1] = np.full(1, 0)
        return [key for key in keys]  # noqa: C416

    assert kernel(typed(3)) == []


@right(*(lambda at=at, adds=adds: (typed(3), at, adds) for at in (1, 2) for adds in (False, True)))
def test_a_loop_with_one_change_to_make(table, at, adds):
    for key in table:
        if key == at and adds:
            table[key + 10] = table[key]
        elif key == at:
            del table[key]
    return len(table)


@right(*(lambda n=n, at=at: (typed(n), at) for n, at in ((4, 3), (4, 1), (5, 2), (6, 2))), callers=False)
def test_an_added_key_is_not_visited(table, at):
    for key in table:
        if key == at or key > 9:
            table[key + 10] = table.pop(key) + table.pop(0, np.full(1, 0))
    return len(table)


@right(lambda: (typed(4),), callers=False)
def test_nor_is_one_that_takes_the_place_of_the_last(table):
    for key in table:
        if key == 0 or key > 9:
            table.popitem()
            table[key + 10] = table.popitem()[1]
    return len(table)


test_the_advice = advice(
    "numba/dict_iteration__deleted_keys", ("for key in table:", "for key in list(table.keys()):")
)
