import numpy as np
import pytest

from tests.gpu import MARKS, NEEDS_GPU
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba_cuda.kernels import check_events, check_result, checked

pytestmark = MARKS


def rows(m):
    def value():
        return 7.0

    j = int(m[0, 0])
    for row in m:
        row[j] = value()


def view_in_tuple(m):
    def value():
        return 7.0

    j = int(m[0, 0])
    pair = (m[0], m[1])
    pair[j][j] = value()


PROGRAMS = {rows: "cuda-keep-aliased-stores", view_in_tuple: "cuda-keep-aliased-stores"}


@pytest.mark.parametrize("program", PROGRAMS)
def test_only_the_rule_that_is_needed_fires(program):
    check_events(program, PROGRAMS[program])


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_kernel_does_what_python_does(program):
    check_result(program)


def test_the_store_reaches_the_ptx():
    from numba import cuda, float64

    seven = np.float64(7).view(np.uint64)
    ptx = cuda.compile_ptx(rows, (float64[:, ::1],), cc=(8, 0))[0]
    assert str(seven) in ptx or f"{seven:X}" in ptx


@NEEDS_GPU
@right.script
def test_a_store_through_a_row_that_changes_nothing():
    def program(m):
        def value():
            return 7.0

        j = int(m[0, 0]) - 1
        for row in m[2:]:
            row[j] = value()
        m[0, 1] = value()

    return checked(program)


test_the_advice = advice(
    "cuda/dead_store__row_iteration", ("for row in m:", "for i in range(m.shape[0]):"), ("row[j]", "m[i, j]")
)
