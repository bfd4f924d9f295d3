import pytest

numba = pytest.importorskip("numba")


from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_equal_defaults_stay_apart():
    functions = [lambda k=(7, 9): k, lambda k=(7.0, 9.0): k, lambda k=-0.0: k, lambda k=0.0: k]
    compiled = list(map(numba.njit, functions))
    assert [repr(each()) for each in compiled] == [repr(each()) for each in functions]


@right.script(fires=False)
def test_defaults_that_are_tuples():
    @njit(cache=True)
    def scaled(x, factors=(3.0, 4.0)):
        return x * factors[1]

    compiled = with_callers(njit(lambda x: scaled(x)), 0.5)
    return lambda: (scaled(2), compiled())


def test_equal_defaults_stay_apart_in_the_cache(python):
    program = """
        import kshim
        from numba import njit

        @njit(cache=True)
        def whole(k=(7, 9)): return k

        @njit(cache=True)
        def real(k=(7.0, 9.0)): return k

        print(whole(), real(), len(whole.stats.cache_hits) + len(real.stats.cache_hits))
    """
    assert [python(program).stdout for _ in range(2)] == [f"(7, 9) (7.0, 9.0) {hits}\n" for hits in (0, 2)]


def test_a_signature_that_names_the_default(python):
    program = """
        import kshim
        from numba import njit, types

        print(njit([(types.Omitted((1.0, 2.0)),)])(lambda k=(1.0, 2.0): k)())
    """
    assert python(program).stdout == "(1.0, 2.0)\n"


test_the_advice = advice(
    "numba/equal_defaults__floats_and_integers", ("decorate(area)()", "decorate(area)((2.0**40, 2.0**41))")
)
