from itertools import product
from random import Random

import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@numba.njit
def parity(number):
    return number % 2


def test_ties_keep_their_order_in_both_directions_and_both_kinds_of_list():
    def kernel(count, reverse):
        typed = numba.typed.List(range(count))
        typed.sort(key=parity, reverse=reverse)
        return sorted(range(count), key=parity, reverse=reverse), list(typed)

    compiled = numba.njit(kernel)
    for count, reverse in product((0, 2, 40), (False, True)):
        want = sorted(range(count), key=parity.py_func, reverse=reverse)
        assert compiled(count, reverse) == (want, want)


@right((6,))
def test_ties_that_numba_leaves_in_order(count):
    items = list(range(count))
    items.sort(key=parity)
    return items


@right((40,))
def test_ties_between_equal_items(count):
    items = [at % 2 / 2 for at in range(count)]
    items.sort(key=parity)
    return items


def test_runs_of_ties_of_any_length():
    compiled, random = numba.njit(lambda items: sorted(items, key=lambda x: x[0])), Random(0)
    for count, kinds in product((1, 17, 300), (1, 3, 100, 1000)):
        items = [(random.randrange(kinds), at) for at in range(count)]
        assert compiled(numba.typed.List(items)) == sorted(items)


test_the_advice = advice(
    "numba/unstable_sort__even_numbers_first", ("return number % 2", "return number % 2, number")
)
