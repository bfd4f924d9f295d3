import pytest

numba = pytest.importorskip("numba")

from numba import njit, types

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@right.script(fires=False)
def test_a_function_that_returns_what_is_declared():
    twice = njit(lambda n: 2 * n)
    kind = types.FunctionType(types.int64(types.int64))
    receiver = njit(types.int64(kind))(lambda source: source(2))
    compiled = with_callers(twice, 1)
    return lambda: (receiver(twice), compiled())


test_the_advice = advice(
    "numba/literal_result__word_from_a_source", ("njit(word)", "njit(types.unicode_type())(word)")
)
