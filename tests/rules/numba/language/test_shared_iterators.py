import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from kshim.core import journal
from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@numba.njit
def counting(n):
    for k in range(n):  # noqa: UP028
        yield k


def twice(a):
    it = iter(a)
    for _ in range(3):
        for x in it:
            yield x
            if x % 3 == 0:
                break
        yield -1


def pairs(a):
    it = iter(range(len(a)))
    for x, y in zip(it, it):  # noqa: B905
        yield 10 * x + y


def numbered_then_rest(a):
    it = iter([x * 2 for x in a])
    for i, x in enumerate(it):
        yield x
        if i == 2:
            break
    for x in it:
        yield -x


def with_next(a):
    it = iter(a)
    for x in it:
        yield x
        yield -next(it)


def inner_generator(a):
    it = counting(len(a))
    for x in it:
        yield x
        if x == 2:
            break
    for x in it:
        yield -x


def made_anew_in_a_loop(a):
    for start in range(2):
        it = iter(a[start:])
        for x in it:
            yield x
            break
        for x in it:
            yield x * 10


def name_bound_again(a):
    it = iter(a)
    for x in it:
        it = iter(a[::1])
        yield x
        yield next(it)


@pytest.mark.parametrize(
    "generator",
    [twice, pairs, numbered_then_rest, with_next, inner_generator, made_anew_in_a_loop, name_bound_again],
)
def test_the_position_is_pythons(generator):
    a = np.arange(1, 9)
    assert list(numba.njit(generator)(a)) == list(generator(a))


def test_iterators_of_their_own_are_left_alone(monkeypatch):
    # A walk for each `yield` would make the compile time grow with the square of their number.
    monkeypatch.setattr("kshim.ir.numba.code.between", lambda *args: pytest.fail("walked"))

    def nested(a):
        for i, x in enumerate(a):
            for y, z in zip(a, a):  # noqa: B905
                yield i + x + y + z

    with journal.listening() as events:
        assert list(numba.njit(nested)(np.arange(3))) == list(nested(np.arange(3)))
    assert events == []


def with_positions(v):
    items = iter(v)
    for at, each in enumerate(items):
        yield at + each
    yield len(list(zip(items, v[:0])))  # noqa: B905


@right.script
def test_an_iterator_whose_position_is_not_used_again():
    generator = njit(with_positions)
    return with_callers(njit(lambda v: list(generator(v))), np.arange(3))


test_the_advice = advice(
    "numba/generator_iterator__two_loops",
    (
        "items = iter(values)\n    for x in items:\n",
        "at = 0\n    while at < len(values):\n        x = values[at]\n        at += 1\n",
    ),
    ("for x in items:", "for x in values[at:]:"),
)
