import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")
RULE = "ordered-nonlocals"


def in_a_tuple(x):
    def tick():
        nonlocal x
        x += 1
        return x

    return x, tick(), x, tick()


def augmented(x):
    def tick():
        nonlocal x
        x = 100
        return 1

    x += tick()
    return x


def beside_a_comprehension(x):
    def tick():
        nonlocal x
        x = [q * 2 for q in (1, 2, 3)][1]

    tick()
    return x


@pytest.mark.parametrize("kernel", [in_a_tuple, augmented, beside_a_comprehension])
def test_order(kernel):
    assert RULE in agree(kernel, lambda: [7]).fired


def test_two_assignments_are_right_or_refused_by_numba():
    def kernel(x):
        def twice():
            nonlocal x
            x += 1
            x *= 2

        twice()
        return x

    try:
        agree(kernel, lambda: [7])
    except numba.core.errors.UnsupportedError as error:
        assert "Reassigning the nonlocal" in str(error)


def test_a_variable_that_is_only_read_is_left_alone():
    def kernel(x):
        def twice():
            return x * 2

        return x + twice()

    assert agree(kernel, lambda: [7]).fired == set()


def test_a_value_that_is_held_over_a_conditional_expression():
    def kernel(n):
        k = 0

        def tick():
            nonlocal k
            k += 1
            return k

        return max(k, tick()), k if tick() else 0, tick()

    with kshim.configured(strict=True):
        assert numba.njit(kernel)(5) == kernel(5)


@right((7,))
def test_a_variable_that_is_read_after_its_assignment(x):
    def tick():
        nonlocal x
        x += 1
        return x

    return tick() + x


test_the_advice = advice(
    "numba/nonlocal_order__sum",
    ("def tick():\n        nonlocal k\n", "def tick(k):\n"),
    ("k + tick()", "k + tick(k)"),
)
