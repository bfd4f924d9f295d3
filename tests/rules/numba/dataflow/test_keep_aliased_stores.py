from collections import namedtuple

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from kshim.ir.numba.aliasing import Aliases
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, distinct, matrix, vector
from tests.rules.numba.stores import Store

pytestmark = pytest.mark.host("numba")
RULE = "keep-aliased-stores"


@njit
def halves(a):
    return a[:2], a[2:]


def zipped(m, j):
    # Since Python 3.12, a comprehension alone is no inner function.
    j = (lambda q: q)(j)
    for one, other in zip(m, m.T):  # noqa: B905
        one[j] = 1.0
        other[j] = 2.0


def unpacked(m, j):
    own = np.array([0.0 for _ in range(4)])
    _, high = halves(own)
    high[j] = 3.0
    return own


def appended(m, j):
    rows = [(lambda n: np.zeros(n))(2)]
    row = np.zeros(2)
    rows.append(row)
    row[j] = 4.0
    return rows[1]


def in_dictionary(m, j):
    own = np.array([0.0 for _ in range(4)])
    table = {1: own}
    table[1][j] = 5.0
    return own


def real_part(m, j):
    own = np.array([1j for _ in range(4)])
    own.real[j] = 6.0
    return own


def updated_in_place(m, j):
    step = (lambda q: q * 4.0)(j)
    for row in m:
        row += step


def logarithm(m, j):
    ones = np.array([1.0 for _ in range(4)])
    np.log(ones, m[j])


def chosen(m, j):
    first, second = np.array([0.0 for _ in range(2)]), np.zeros(2)
    for target in (first, second):
        target[j] = 7.0
    return first + second


@pytest.mark.parametrize(
    "kernel", [zipped, unpacked, appended, in_dictionary, real_part, updated_in_place, logarithm, chosen]
)
def test_stores_beside_a_comprehension(kernel):
    assert RULE in agree(kernel, lambda: [matrix(), 1]).fired


def test_a_store_in_a_parallel_loop():
    def kernel(n):
        own = np.zeros((n, n))
        view = np.swapaxes(own, 0, 1)
        view[:, :] = 3.0
        return own

    assert RULE in agree(kernel, lambda: [4], parallel=True).fired


def test_a_temporary_array_still_goes():
    def kernel(a):
        t = a * 2.0
        return t.sum()

    compiled = agree(kernel, distinct(1), parallel=True)
    assert compiled.fired == set()
    annotated = compiled.function.overloads[compiled.function.signatures[0]].type_annotation
    assert not any("attr=empty" in str(s) for block in annotated.blocks.values() for s in block.body)


Totals = namedtuple("Totals", "size shape ndim")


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


def test_a_store_to_an_array_that_was_yielded():
    def kernel(n):
        for size in [k + 2 for k in range(n)]:
            block = np.zeros(size)
            yield block
            block[1] = size

    np.testing.assert_equal(list(numba.njit(kernel)(3)), list(kernel(3)))


@right((matrix(),))
def test_a_store_of_what_is_there_already(m):
    first = (lambda q: q * 0)(1)
    for row in m:
        row[first] = row[0]
    return m


def test_the_arrays_of_comprehensions_lead_to_no_other_memory(monkeypatch):
    """If each did, the analysis of a function with many would take cubic time."""
    sizes, closure = [], Aliases.closure
    monkeypatch.setattr(Aliases, "closure", lambda *args: sizes.append(len(closure(*args))) or closure(*args))
    names = {"np": np}
    steps = "".join(f"    a{k + 1} = np.array([x + 1 for x in a{k}])\n" for k in range(8))
    exec(f"def kernel(a0):\n{steps}    return a8", names)
    agree(names["kernel"], lambda: [vector()])
    assert max(sizes) <= 9  # the arrays themselves, since the comprehensions may share their variable


test_the_advice = advice(
    "numba/dead_store__row_iteration", ("for row in m:", "for i in range(len(m)):"), ("row[:]", "m[i, :]")
)
