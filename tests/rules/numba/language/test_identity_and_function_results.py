"""The rules exact-identity-tests and own-function-results."""

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, typed, types  # noqa: E402

pytestmark = [
    pytest.mark.host("numba"),
    pytest.mark.filterwarnings("ignore::numba.core.errors.NumbaExperimentalFeatureWarning"),
]

MODE = "fast"
relu = njit(lambda x: max(x, 0.0))
double = njit(lambda x: x * 2.0)


def assert_as_python(function, *calls):
    compiled = njit(function)
    assert [compiled(*args) for args in calls] == [function(*args) for args in calls]


def test_types_of_numbers():
    def kernel(x):
        kind = type(x)
        return kind is float, int is kind, kind is not bool, type(x) is complex

    assert_as_python(kernel, [1.5], [1], [True], [1j], [np.float32(1)])


def test_numpy_scalars_are_not_pythons():
    def kernel(a):
        kinds = a.dtype.type is float, np.float64 is float, type(np.sqrt(2.0)) is float
        items = type(a[0] + 1) is float, type(a.sum()) is float
        return kinds, items, type(float(a[0])) is float, type(a.shape[0]) is int, type(a.item()) is float

    assert_as_python(kernel, [np.ones(1)])


def test_functions():
    def kernel(given=relu):
        return given is relu, given is not double

    assert_as_python(kernel, [], [relu], [double])
    declared = types.boolean(types.FunctionType(types.float64(types.float64)))
    is_relu = njit(declared)(lambda given: given is relu)
    assert (is_relu(relu), is_relu(double)) == (True, False)


def test_strings():
    def kernel(text=MODE):
        return text is MODE, text + "t" is not MODE

    assert_as_python(kernel, [], [MODE], ["fas"])


def test_arrays():
    def kernel(flag, a, b):
        chosen = a if flag else b
        return chosen is a, chosen is not b, b[::1] is b

    assert_as_python(kernel, *([flag, np.ones(4)[::2], np.ones(2)] for flag in (True, False)))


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
    call = njit(lambda at, x: (scale if at else count)(x))
    assert [repr(each) for each in (call(0, 1.0), call(1, 1.0), count(1.0))] == ["1.0", "2.5", "1"]


def test_equal_constant_results():
    first, second = njit(lambda: 1), njit(lambda: 1)
    assert repr(njit(lambda flag: (first if flag else second)())(True)) == "1"
