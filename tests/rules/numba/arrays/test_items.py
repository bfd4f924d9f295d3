import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")

POINT = np.dtype([("x", "i8"), ("pair", "f8", (2,))])


@pytest.mark.parametrize("parallel", [False, True])
def test_a_sum_of_masks_counts_each_item_once(parallel):
    agree(lambda v: ((v > 1) + (v > 2)) * v > 4, lambda: [np.arange(5.0)], parallel=parallel)


def test_strings_keep_every_character_and_lose_their_padding():
    names = np.array(["\u0100", "a\U00010000", "", "a\0b", "full"])
    function = numba.njit(lambda names, at: names[at])
    assert [function(names, at) for at in range(len(names))] == names.tolist()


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
