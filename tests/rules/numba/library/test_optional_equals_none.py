import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_an_optional_value_is_compared_with_none():
    def kernel(x):
        best = x if x > 0 else None
        return best == None, None != best  # noqa: E711, SIM300

    same(kernel, (1,), (-1,))


@right((1,))
def test_a_value_that_is_there(x):
    best = x if x > 0 else None
    return 0 if best == None else x + 1  # noqa: E711


test_the_advice = advice("numba/optional_none__nothing_found", ("== None", "is None"))
