import pytest

from tests.gpu import MARKS, NEEDS_GPU
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba_cuda.kernels import check_events, check_result, checked

pytestmark = MARKS


def flat_read(m):
    m[0, 0] = m[1].flat[-1]


def flat_write(m):
    m[1].flat[-int(m[0, 1])] = 0.0


def flat_of_stepped_view(m):
    m[0, 0] = m[1:, ::2].flat[-2]


def plain(m):
    def twice(x):
        return 2 * x

    m[0, 0] = twice(m.flat[4])


PROGRAMS = {
    flat_read: "cuda-negative-flat-index",
    flat_write: "cuda-negative-flat-index",
    flat_of_stepped_view: "cuda-negative-flat-index",
    plain: None,
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_only_the_rule_that_is_needed_fires(program):
    check_events(program, PROGRAMS[program])


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_kernel_does_what_python_does(program):
    check_result(program)


@NEEDS_GPU
@right.script
def test_signed_indices_that_are_inside_the_array():
    def program(m):
        i = int(m[0, 1])
        m.flat[i] = m[1:, ::2].flat[i + 1]

    return checked(program)


test_the_advice = advice(
    "cuda/flat_negative__last", ("out[0] = a[1].flat[-1]", "out[0] = a[1].flat[a[1].size - 1]")
)
