"""The arguments of inner functions, against the interpreter."""

import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_keywords_and_defaults_reach_their_parameters():
    def kernel(x, scale):
        def digits(a, b=1, c=2, d=scale):
            return 1000 * a + 100 * b + 10 * c + d

        difference = lambda a, b: a - b  # noqa: E731
        return digits(x), digits(x, 7), digits(x, d=8), digits(c=x, a=4), difference(b=x, a=1)

    assert numba.njit(kernel)(5, 3) == kernel(5, 3)


def test_a_call_that_numba_binds_rightly_is_left_alone():
    def kernel(x):
        def scaled(value, by=2):
            return value * by

        return scaled(x), scaled(x, 3)

    with kshim.core.journal.listening() as events:
        assert numba.njit(kernel)(5) == (10, 15)
    assert not events


@right((2.5,))
def test_keywords_that_repeat_the_defaults(x):
    def line(x, slope=1, offset=0):
        return slope * x + offset

    return line(x, offset=0), line(x)


test_the_advice = advice(
    "numba/inner_keyword__line", ("line(x, 3), line(x, offset=3)", "line(x, 3, 0), line(x, 1, 3)")
)
