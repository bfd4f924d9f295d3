import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def digits(a=1, b=2, *, c, d=4):
    return 1000 * a + 100 * b + 10 * c + d


def test_defaults_from_the_interpreter():
    function = numba.njit(digits)
    assert [function(7, c=3), function(c=3), function(7, 8, c=3, d=9)] == [7234, 1234, 7839]
    assert function.py_func is digits and function.__defaults__ == (1, 2)


def test_a_required_keyword_cannot_be_left_out():
    with pytest.raises(Exception, match="keyword-only argument 'c'"):
        numba.njit(digits)(7, 8)


def test_calls_from_compiled_code():
    function = numba.njit(digits)
    caller = numba.njit(lambda x: (function(x, 8, c=3), function(d=x, c=3), function(x, 8, 3, 9)))
    np.testing.assert_equal(caller(7), (7834, 1237, 7839))


def test_the_first_function_of_a_process(python):
    program = (
        "import kshim, numba\nprint(numba.njit(lambda x, scale=2, *, offset=100: x * scale + offset)(1, 5))"
    )
    assert python(program).stdout == "105\n"


@right.script
def test_a_call_that_names_every_argument():
    @njit(cache=True)
    def line(x, *, offset=4):
        return 2 * x + offset

    compiled = with_callers(njit(lambda x: line(x, 1)), 0.5)
    return lambda: (line(1, offset=3), compiled())


test_the_advice = advice("numba/keyword_only__offset", ("*, offset", "offset"))
