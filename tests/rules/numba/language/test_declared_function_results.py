import pytest

numba = pytest.importorskip("numba")

from numba import njit, types

from tests.harm import right
from tests.harm.callers import with_callers

pytestmark = pytest.mark.host("numba")


@right.script(fires=False)
def test_a_function_that_returns_what_is_declared():
    word = njit(lambda n: "ab" * n)
    kind = types.FunctionType(types.unicode_type(types.int64))
    receiver = njit(types.int64(kind))(lambda source: len(source(2)))
    compiled = with_callers(word, 1)
    return lambda: (receiver(word), compiled())
