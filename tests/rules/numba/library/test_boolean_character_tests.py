import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_tests_of_one_character_are_booleans():
    def kernel(c):
        return c.isalpha() + 0, c.isalnum() + 0, c.isupper() + 0

    same(kernel, *"Aa1 é")


@right(("a",), ("é",), ("-",))
def test_the_result_keeps_its_type(c):
    return c.isalpha(), c.isalnum(), c.isupper()


test_the_advice = advice(
    "numba/character_flags__count_of_letters", ("each.isalpha()", "bool(each.isalpha())")
)
