import os
import subprocess
import sys

import numpy as np
import pytest

import kshim

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = [pytest.mark.host("numba"), pytest.mark.filterwarnings("ignore:First-class function")]

SIGNATURE = numba.float64(numba.float64)
STEP = SIGNATURE.as_type()


@pytest.fixture(scope="module")
def root():
    @numba.njit(SIGNATURE)
    def root(x):
        if x < 0:
            raise ValueError("negative", x)
        return x**0.5

    return root


@pytest.fixture(scope="module")
def apply():
    return numba.njit((STEP, numba.float64))(lambda step, x: step(x))


def test_an_argument_raises_with_its_values(root, apply):
    assert apply(root, 4.0) == 2.0
    with pytest.raises(ValueError, match=r"'negative', -1\.0"):
        apply(root, -1.0)


def test_a_function_that_never_returns(apply):
    @numba.njit
    def unfinished(x):
        raise NotImplementedError

    # Later releases refuse the argument.
    with pytest.raises((NotImplementedError, TypeError)):
        apply(unfinished, 1.0)


def test_a_handler_round_a_list_of_both_kinds(root):
    twice = numba.cfunc(SIGNATURE)(lambda x: 2 * x)

    @numba.njit
    def total(first, second, x):
        found = 0.0
        for step in [first, second]:
            try:
                found += step(x)
            except Exception:
                found += 100
        return found

    total.compile((STEP, STEP, numba.float64))
    total.disable_compile()
    assert (total(root, twice, 4.0), total(root, twice, -1.0)) == (10.0, 98.0)


def test_a_constant_tuple_of_functions_of_arrays():
    kind = numba.float64[::1](numba.float64[::1], numba.boolean)

    @numba.njit(kind)
    def doubled(values, refuse):
        if refuse:
            raise KeyError
        return values + values

    steps = doubled, numba.njit(kind)(lambda values, refuse: values)
    kernel = numba.njit(lambda at, values, refuse: steps[at](values, refuse))
    assert [kernel(at, np.ones(1), False)[0] for at in range(2)] == [2.0, 1.0]
    with pytest.raises(KeyError):
        kernel(0, np.ones(1), True)


def test_code_without_the_rule_takes_the_same_values(root):
    with kshim.configured(disable="raise-from-function-values"):
        inner = numba.njit((STEP,))(lambda step: step(9.0))
    assert numba.njit((STEP,))(lambda step: inner(step))(root) == 3.0


CACHED = """
import kshim
from numba import float64, njit

@njit(float64(float64), cache=True)
def inverse(x):
    return 1 / x

@njit((float64(float64).as_type(),), cache=True)
def at_zero(step):
    return step(0.0)

try:
    at_zero(inverse)
except ZeroDivisionError:
    print(len(inverse.stats.cache_hits) + len(at_zero.stats.cache_hits))
"""


def test_code_from_the_cache_raises_too(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(CACHED)
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.check_output([sys.executable, program], env=env, text=True) for _ in range(2)]
    assert runs == ["0\n", "2\n"]


@right.script
def test_functions_in_a_global_tuple_that_do_not_raise():
    steps = njit(SIGNATURE)(lambda x: x + 1), njit(SIGNATURE)(lambda x: x * 2)
    return with_callers(njit(lambda at, x: steps[at](x)), 1, 2.5)


test_the_advice = advice(
    "numba/value_exception__global_tuple",
    ("STEPS[at](-1.0)", "first(-1.0) if at == 0 else second(-1.0)"),
    ("STEPS = ", "first, second = "),
)
