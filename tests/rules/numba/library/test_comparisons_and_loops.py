"""Comparisons of lists and jitclasses, and loops over dicts, against the interpreter."""

from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba.typed import Dict, List

pytestmark = pytest.mark.host("numba")


def compared(a, b):
    return a == b, a != b, a < b, a <= b, a > b, a >= b


@pytest.mark.parametrize("kind", [List, list])
def test_a_typed_list_is_compared_item_by_item(kind):
    compiled = numba.njit(compared)
    for a, b in product([[1.0], [2.0], [1.0, 5.0], [1.0, 2.0], [np.nan]], repeat=2):
        assert compiled(List(a), kind(b)) == compared(np.array(a).tolist(), b), (a, b)


def test_a_typed_list_differs_from_other_things():
    items = List([1, 2])
    assert numba.njit(lambda a, n: (a != 1, a != (1, 2), a != [(1, 2)], a == (a if n else None)))(
        items, 1
    ) == ((True,) * 4)


@pytest.mark.filterwarnings("ignore:unsafe cast")
def test_a_list_is_searched_for_the_number_as_it_is():
    items = List(np.array([1, 255], np.uint8))
    search = numba.njit(lambda items, x: (x in items, items.count(x)))
    assert [search(items, x) for x in (257, -1, 255)] == [(False, 0), (False, 0), (True, 1)]
    with pytest.raises(ValueError, match="not in list"):
        items.remove(257)


def test_a_jitclass_reflects_the_comparisons_that_it_lacks():
    class Price:
        def __init__(self, value):
            self.value = value

        def __lt__(self, other):
            return self.value < other.value

        def __ge__(self, other):
            return self.value >= other.value

    def kernel(a, b):
        return a < b, a <= b, a > b, a >= b

    compiled, made = numba.njit(kernel), numba.experimental.jitclass([("value", numba.float64)])(Price)
    for a, b in product([1.0, 2.0, np.nan], repeat=2):
        assert compiled(made(a), made(b)) == kernel(Price(a), Price(b))


def test_a_loop_over_a_dict_raises_where_python_does():
    def kernel(table, step, at):
        items, seen = iter(table.items()), 0
        for key, value in items:
            seen += 1
            table[key] = value + 1
            if key == at:
                if step & 1:
                    del table[key]
                if step & 2:
                    table[key + 10] = 0
                if step & 4:
                    break
        else:
            table[-1] = 0
            for _ in items:
                seen += 100
        return seen

    def outcome(function, table, *how):
        table.update((key, key) for key in range(3))
        try:
            return function(table, *how), dict(table)
        except RuntimeError as error:
            return str(error)

    compiled = numba.njit(kernel)
    for how in product([0, 1, 2, 5, 6], [0, 2]):
        assert outcome(compiled, Dict(), *how) == outcome(kernel, {}, *how), how
