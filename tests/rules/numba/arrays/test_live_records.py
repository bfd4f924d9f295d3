import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, prange

from tests.harm import right
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


POINT = np.dtype([("x", "i8"), ("pair", "f8", (2,))])


@numba.njit
def point(x):
    made = np.zeros(1, POINT)[0]
    made["x"] = x
    return made


def test_returned_records_are_distinct():
    def kernel():
        a, b = point(1), point(2)
        return a["x"], b["x"]

    assert numba.njit(kernel)() == (1, 2)


def test_a_record_of_an_array_that_lives_on_is_still_a_view():
    last = numba.njit(lambda points: points[1:][-1])

    def kernel():
        points = np.zeros(3, POINT)
        last(points)["x"] = 7
        return points[2]["x"]

    assert numba.njit(kernel)() == 7


def test_a_field_and_a_loop_variable_keep_their_array():
    def kernel(n):
        pair = np.zeros(1, POINT)[0]["pair"]
        pair[0] = 3
        for each in np.zeros(n, POINT):
            each["x"] = 4
        other = np.zeros(1, POINT)
        return pair[0], each["x"], other[0]["x"]

    agree(kernel, lambda: [1])


def test_records_of_an_argument_are_left_alone():
    def kernel(points):
        for each in points:
            each["x"] = points[0]["x"] + 1

    assert agree(kernel, lambda: [np.zeros(2, POINT)]).fired == set()


def test_a_record_is_passed_on_to_the_interpreter(python):
    program = """
        import kshim, numpy as np
        from numba import njit

        POINT = np.dtype([("x", "i8")])

        @njit
        def point(x):
            made = np.zeros(400, POINT)[300]
            made["x"] = x
            return made

        print(point(3)["x"], njit(lambda x: point(x))(4)["x"])
    """
    assert python(program, MALLOC_PERTURB_=165).stdout == "3 4\n"


def test_a_record_outlasts_any_number_of_calls_in_any_thread():
    @njit(parallel=True)
    def kernel(out):
        for i in prange(len(out)):
            first = point(i)
            for k in range(3000):
                out[i] += point(k)["x"] - k
            out[i] += first["x"]
        return out

    assert kernel(np.zeros(4, int)).tolist() == [0, 1, 2, 3]


@right((2,), (0,))
def test_a_record_whose_array_is_freed_sooner_without_the_rule(divisor):
    points = np.zeros(2, POINT)
    each = points[1]
    each["x"] = 6
    result = len(points)
    result += 12 // divisor
    if divisor < 0:
        result += each["x"]
    return result
