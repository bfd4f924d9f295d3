import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, typed, types

import kshim
from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = [
    pytest.mark.host("numba"),
    pytest.mark.filterwarnings("ignore::numba.core.errors.NumbaExperimentalFeatureWarning"),
]


def caller_of(first, second):
    """Python may copy a short ending into both branches, and each call would then be a direct one."""

    def call(flag, x):
        chosen = first if flag else second
        for _ in range(2):
            result = chosen(x)
        return result

    return njit(call)


def test_direct_call_after_a_declared_type():
    declared, scale, half = njit("i8(f8)")(lambda x: 1), njit(lambda x: x * 2.5), njit(lambda x: x / 2)
    call = njit(lambda functions, x: functions[1](x))
    assert call((declared, scale), 1.0) == call((declared, scale), 1.0)
    assert scale(1.0) == 2.5
    typed.List.empty_list(types.FunctionType(types.int64(types.float64))).append(half)
    assert half(1.0) == 0.5


def test_results_are_unified():
    count, scale = njit(lambda x: 1), njit(lambda x: x * 2.5)
    count(1), scale(1.0)
    call = caller_of(scale, count)
    assert [repr(each) for each in (call(0, 1.0), call(1, 1.0), count(1.0))] == ["1.0", "2.5", "1"]


def test_a_widened_function_has_its_own_version_and_follows_recompile():
    step = 1
    more = njit(lambda x: x + step)
    receiver = njit(types.float64(types.float64(types.int64).as_type()))(lambda given: given(4))
    assert receiver(more) == 5
    step = 10
    more.recompile()
    more.disable_compile()
    assert (repr(more(4)), repr(receiver(more))) == ("14", "14.0")


def test_equal_constant_results():
    first, second = njit(lambda: 1), njit(lambda: 1)
    assert repr(njit(lambda flag: (first if flag else second)())(True)) == "1"


@right.script(fires=False)
def test_functions_whose_results_are_as_declared():
    @njit(cache=True)
    def seven():
        return 7

    @njit(cache=True)
    def large():
        return np.uint64(2**63 + 5)

    kinds = [types.FunctionType(each()) for each in (types.int64, types.uint64)]
    receiver = njit(tuple(kinds), cache=True)(lambda first, second: (first(), second()))
    choosing = with_callers(caller_of(njit(lambda x: x / 2), njit(lambda x: x * 2.5)), True, 1.0)
    return lambda: (receiver(seven, large), seven(), choosing())


def test_no_type_is_forced_on_integers_of_both_signs():
    signed, unsigned = njit(lambda x: x), njit(lambda x: np.uint64(x))
    with kshim.core.journal.listening() as events:
        assert repr(caller_of(signed, unsigned)(False, 2**62 + 1)) == repr(2**62 + 1)
    assert "a common result type" not in {event.detail for event in events}


def test_a_direct_call_is_protected_from_a_warm_cache(python):
    program = """
        import kshim
        from numba import njit, types

        @njit(cache=True)
        def half(x): return x // 2

        @njit((types.FunctionType(types.float64(types.int64)),), cache=True)
        def receiver(given): return given(5)

        print(receiver(half), half(5), len(half.stats.cache_misses))
    """
    first, second = (python(program).stdout.split() for _ in range(2))
    assert first[:2] == second[:2] == ["2.0", "2"] and second[2] == "0"


test_the_advice = advice(
    "numba/function_result__int_and_float",
    ("(1, x * 1.5)", "(1.0, x * 1.5)"),
    ("(x * 2.5, 1)", "(x * 2.5, 1.0)"),
)
