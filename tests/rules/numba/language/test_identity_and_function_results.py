"""The rules exact-identity-tests and own-function-results."""

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, typed, types

pytestmark = [
    pytest.mark.host("numba"),
    pytest.mark.filterwarnings("ignore::numba.core.errors.NumbaExperimentalFeatureWarning"),
]

relu = njit(lambda x: max(x, 0.0))
double = njit(lambda x: x * 2.0)


def assert_as_python(function, *calls):
    compiled = njit(function)
    assert [compiled(*args) for args in calls] == [function(*args) for args in calls]


def caller_of(first, second):
    """Python may copy a short ending into both branches, and each call would then be a direct one."""

    def call(flag, x):
        chosen = first if flag else second
        for _ in range(2):
            result = chosen(x)
        return result

    return njit(call)


def test_functions():
    def kernel(given=relu):
        return given is relu, given is not double

    assert_as_python(kernel, [], [relu], [double])
    declared = types.boolean(types.FunctionType(types.float64(types.float64)))
    is_relu = njit(declared)(lambda given: given is relu)
    assert (is_relu(relu), is_relu(double)) == (True, False)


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


@pytest.mark.parametrize("called_before", [False, True])
@pytest.mark.parametrize("pack", [lambda x: x, lambda x: (x, 0.5)], ids=["alone", "in a tuple"])
def test_integers_of_both_signs_stay_integers(pack, called_before):
    packed = njit(pack)
    signed, unsigned = njit(lambda x: packed(-x - 2**62)), njit(lambda x: packed(np.uint64(x + 2**62)))
    if called_before:
        signed(1), unsigned(1)
    call = caller_of(signed, unsigned)
    assert (call(True, 1), call(False, 1)) == (pack(-1 - 2**62), pack(1 + 2**62))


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
