import pytest

numba = pytest.importorskip("numba")

from numba import njit, types

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = [
    pytest.mark.host("numba"),
    pytest.mark.filterwarnings("ignore::numba.core.errors.NumbaExperimentalFeatureWarning"),
]


relu = njit(lambda x: max(x, 0.0))


double = njit(lambda x: x * 2.0)


def assert_as_python(function, *calls):
    compiled = njit(function)
    assert [compiled(*args) for args in calls] == [function(*args) for args in calls]


def test_functions():
    def kernel(given=relu):
        return given is relu, given is not double

    assert_as_python(kernel, [], [relu], [double])
    kind = types.FunctionType(types.float64(types.float64))
    is_same = njit(types.boolean(kind, kind))(lambda first, second: first is second)
    assert (is_same(relu, relu), is_same(relu, double)) == (True, False)


@right.script
def test_values_that_are_other_functions():
    kind = types.FunctionType(types.float64(types.float64))

    @njit(types.UniTuple(types.boolean, 2)(kind, kind), cache=True)
    def compare(first, second):
        return first is second, first is relu

    tests = with_callers(njit(lambda x: x if relu is double else -x), 1.0)
    other = njit(lambda x: x + 1.0)
    return lambda: (compare(double, other), tests())


test_the_advice = advice(
    "numba/identity_test__chosen_activation",
    ("activation: 2.0 if activation is relu", "is_relu: 2.0 if is_relu"),
    ("gain(relu)", "gain(True)"),
)
