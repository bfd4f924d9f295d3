import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_captured_and_default_strings_stay_text():
    apply = numba.njit(lambda function, x: function(x))

    @numba.njit
    def kernel():
        word = "it's"
        return apply(lambda s, end="None": s + word + end, "1")

    assert kernel() == "1it'sNone"


applied = numba.extending.register_jitable(lambda function, x: function(x))


@right((3,))
def test_a_captured_string_that_is_not_used(n):
    tag = "7"
    return applied(lambda x: (x, tag)[0], n)


test_the_advice = advice("numba/captured_string__filtered_tag", ("!= tag", "!= '42'"))
