import pytest

from tests.gpu import MARKS, NEEDS_GPU
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba_cuda.kernels import check_events, check_result, checked

pytestmark = MARKS

FLAGS = 14


def nonlocal_sum(m):
    k = m[0, 0]

    def tick():
        nonlocal k
        k += 10
        return 1

    m[0, 0] = k + tick()


def nonlocal_assigned_twice(m):
    k = m[0, 0]

    def step():
        nonlocal k
        k += 1
        k *= 3

    step()
    m[1, 1] = k


def pruned(m):
    bits = FLAGS & 6
    if bits:
        m[0, 0] = bits


PROGRAMS = {
    nonlocal_sum: "cuda-ordered-nonlocals",
    nonlocal_assigned_twice: "cuda-ordered-nonlocals",
    pruned: None,
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_only_the_rule_that_is_needed_fires(program):
    check_events(program, PROGRAMS[program])


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_kernel_does_what_python_does(program):
    check_result(program)


@NEEDS_GPU
@right.script
def test_a_variable_that_is_read_only_after_the_call():
    def program(m):
        k = m[0, 0]

        def tick():
            nonlocal k
            k += 10
            return 1

        one = tick()
        m[0, 0] = k + one

    return checked(program)


test_the_advice = advice(
    "cuda/nonlocal_order__sum",
    ("def tick():\n        nonlocal k\n", "def tick(k):\n"),
    ("k + tick()", "k + tick(k)"),
)
