import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, prange

from tests.harm import right
from tests.rules.advice import advice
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


@right((np.ones(2, POINT), 1), (np.ones(2, POINT), 5), callers=False)
def test_a_record_from_either_of_two_branches(points, i):
    each = points[i] if i < len(points) else points[-1:][0]
    return each["x"]


def test_a_record_after_many_swaps_of_arrays():
    names = {}
    exec("def kernel(a, b, c):\n" + "    if c: a, b = b, a\n" * 31 + "    return a[0]['x']", names)
    agree(names["kernel"], lambda: [np.zeros(1, POINT), np.ones(1, POINT), True])


def test_the_code_that_releases_arrays_grows_with_their_number():
    def releases(count):
        names = {"np": np, "POINT": POINT}
        made = "".join(f"    p{k} = np.zeros(1, POINT)[0]\n" for k in range(count))
        exec(f"def kernel():\n{made}    return " + " + ".join(f"p{k}['x']" for k in range(count)), names)
        function = njit(names["kernel"])
        assert function() == 0
        return function.inspect_llvm(()).count("call void @NRT_decref")

    assert releases(24) < 5 * releases(6)


def test_a_large_record_does_not_limit_recursion(python):
    program = """
        import kshim, threading, numpy as np
        from numba import njit

        LARGE = np.dtype([("x", "i8"), ("rest", "f8", (120,))])

        @njit
        def find(table, i):
            if i >= len(table):
                print("no such record", i, len(table), table.shape, table.strides, table[0]["x"])
                return np.zeros(1, LARGE)[0]
            return table[i]

        @njit
        def through_a_helper(table, n):
            return find(table, n % 2)["x"]

        @njit
        def down(table, n):
            if n == 0:
                return 0
            return find(table, n % 2)["x"] + again(table, n)

        @njit
        def again(table, n):
            return through_a_helper(table, n) + find(table, n % 2)["x"] + down(table, n - 1)

        table = np.ones(2, LARGE)
        down(table, 1)
        threading.stack_size(4 << 20)
        threading.Thread(target=lambda: print(down(table, 5000))).start()
    """
    assert python(program).stdout == "15000\n"


test_the_advice = advice(
    "numba/freed_record__two_scratch_points",
    ("POINT)[0]", "POINT)"),
    ('start["x"]', 'start[0]["x"]'),
    ('end["x"]', 'end[0]["x"]'),
)
