import numpy as np
import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba_dpex.programs import check, checked, dx, fired, numbers

prange = pytest.importorskip("numba").prange
pytestmark = pytest.mark.host("numba-dpex")

BOUNDS = [(0, 40), (1, 40), (7, 19), (39, 40), (5, 5), (9, 2), (-3, 4), (-6, -2), (3, -1)]


def fill(a, start, stop):
    for i in prange(start, stop):
        a[i] = 100 + i


def total(a, start, stop):
    result = 0.0
    for i in prange(start, stop):
        result += a[i] * i
    return result


@pytest.mark.parametrize("program", [fill, total])
def test_bounds_known_at_run_time(program):
    compiled = dx.dpjit(program)
    for start, stop in BOUNDS:
        check(compiled, numbers(40), views=lambda a, start=start, stop=stop: (a, start, stop))


def test_bounds_of_other_integer_types():
    check(fill, numbers(9), views=lambda a: (a, np.uint32(2), np.int16(7)))


def constant_bounds(a, b):
    for i in prange(2, 4, 1):
        a[i, 0] = b[i - 2, 1]


def nested(a, b):
    for i in prange(1, a.shape[0] - 1):
        for j in range(2, a.shape[1]):
            a[i, j] = b[i + 1, j] - b[i - 1, j - 1]


def fused_and_not(a, b):
    n = a.shape[0]
    start = n // 2
    for i in prange(start, n):
        a[i, 0] = -1
    for i in prange(start, n):
        b[i, 0] = -2
    for i in prange(n):
        b[i, 1] = -3


def triangle(a, b):
    for row in range(a.shape[0]):
        for j in prange(row, a.shape[1]):
            if j % 2:
                a[row, j] = -b[row, j]


@pytest.mark.parametrize("program", [constant_bounds, nested, fused_and_not, triangle])
def test_loop_forms(program):
    check(program, numbers(5, 4), numbers(5, 4) ** 2)


def test_loop_from_zero_is_untouched():
    def from_zero(a):
        for i in prange(0, a.shape[0]):
            a[i] = i

    assert not fired("honor-prange-start", lambda: check(from_zero, numbers(5)))


@right.script
def test_a_start_that_is_zero_when_it_runs():
    def from_computed_zero(a):
        for i in prange(a.shape[0] - 5, a.shape[0]):
            a[i] += i

    return checked(from_computed_zero, numbers(5))


test_the_advice = advice(
    "dpex/prange_start__skip_first",
    ("prange(1, a.shape[0])", "prange(a.shape[0] - 1)"),
    ("a[i] =", "a[i + 1] ="),
)
