import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS, agree, distinct, vector

pytestmark = pytest.mark.host("numba")
RULE = "safe-list-to-array"


def left_early(a):
    items = []
    for i in range(len(a)):
        if i == 3:
            break
        items.append(a[i])
    return np.array(items)


def inner_loop_too(a):
    items = []
    for i in range(2):
        for j in range(2):
            items.append(a[j])
        items.append(a[i])
    return np.array(items)


def looks_at_itself(a):
    items = []
    for i in range(4):
        items.append(a[i])
        a[0] += len(items)
    return np.array(items)


def dtype_by_position(a):
    return np.array([x / 2 for x in a], np.int32)


@pytest.mark.parametrize("kernel", [inner_loop_too, looks_at_itself, dtype_by_position])
def test_the_array_is_that_of_the_list(kernel):
    assert RULE in agree(kernel, distinct(1)).fired


def test_a_loop_that_is_left_early():
    agree(left_early, distinct(1))


def test_a_running_total_stays_serial():
    def kernel(a):
        items, total = [], 0.0
        for i in range(len(a)):
            total += a[i]
            items.append(total)
        return np.array(items)

    compiled = agree(kernel, distinct(1), parallel=True)
    assert (compiled.loops, compiled.fired) == (0, {RULE})


def test_a_comprehension_over_the_result_of_another_stays_parallel():
    def kernel(a):
        doubled = np.array([2 * x for x in a])
        gaps = np.array([[np.sum((a[i:] - doubled[j]) ** 2) for j in range(3)] for i in range(len(a))])
        return np.array([gaps[i, :].argmin() for i in range(len(a))])

    assert RULE not in agree(kernel, distinct(1), parallel=True).fired


def test_a_comprehension_stays_parallel():
    def kernel(a):
        return np.array([[a[i] * j for j in range(3)] for i in range(len(a))])

    compiled = agree(kernel, distinct(1), parallel=True)
    assert (compiled.loops, compiled.fired) == (1, set())


def test_a_list_that_counts_itself():
    def kernel(a):
        items = []
        for i in range(1, len(a)):
            items.append(len(items) * a[i])
        return np.array(items)

    assert agree(kernel, distinct(1), parallel=True).loops == 1


def test_a_turn_that_reads_what_the_last_has_stored_stays_serial():
    def kernel(a):
        items = []
        for i in range(1, len(a)):
            a[i] += a[i - 1]
            items.append(a[i])
        return np.array(items)

    assert agree(kernel, distinct(1), parallel=True).loops == 0


@right((FRACTIONS,), parallel=True)
def test_a_sum_a_store_and_a_dtype_beside_a_list(a):
    items, total, copy = [], 0.0, np.empty(len(a))
    for i in range(len(a)):
        total += a[i]
        copy[i] = a[i]
        items.append(1 / (a[i] - a[0]))
    return np.array(items, np.float64), total, copy


@right((vector(), False), callers=False, parallel=True)
def test_a_dependence_in_a_branch_that_is_not_taken(a, is_running):
    items = []
    for i in range(len(a)):
        if is_running:
            a[i] += a[i - 1]
        items.append(1 / (a[i] - 5))
    return np.array(items)


@right((FRACTIONS, np.ones(1), np.zeros((2, 101))), fires=False, callers=False, parallel=True)
def test_sums_in_turns_that_only_might_depend_on_each_other(a, weights, out):
    items, total, rest = [], 0.0, 0.0
    for i in range(len(a)):
        out[0, i] = a[i] * weights[0]
        total += a[i]
        rest = rest - a[i]
        if weights[0] < 0:
            out[1, i] = total
        items.append(a[i] * 2)
    return np.array(items), total, rest


def test_a_neighbour_is_read_beside_a_sum():
    def kernel(a):
        items, total = [], 0.0
        for i in range(1, len(a)):
            a[i] += a[i - 1]
            total += a[i]
            items.append(a[i])
        return np.array(items), total

    assert agree(kernel, distinct(1), parallel=True).loops == 0


def test_a_serial_loop_is_the_first_range_of_a_process(python):
    program = """
        import kshim, numpy as np
        from numba import njit

        @njit(parallel=True)
        def running(a):
            items, total = [], 0
            for i in range(len(a)):
                total += a[i]
                items.append(total)
            return np.array(items)

        print(running(np.arange(4)))
    """
    assert python(program, KSHIM_STRICT=1).stdout == "[0 1 3 6]\n"


@right((vector(),), callers=False)
def test_pythons_types_and_strings_as_dtypes(a):
    doubled, large = np.array([x * 2 for x in a], float), np.array([x > 4 for x in a], bool)
    return doubled, large, np.array([x + 1 for x in a], "float64")


@right((vector(), "float64"), callers=False)
def test_a_dtype_that_is_known_only_at_run_time(a, dtype):
    return np.array([x * 2 for x in a], dtype)


@right((vector(),), (np.zeros(0),), fires=False, callers=False)
def test_the_length_after_the_loop(a):
    items = []
    for x in a:
        items.append(x * 2)
    count = len(items)
    return np.array(items), count, len(items)


SECONDS = np.arange(3).astype("m8[s]")


@right((SECONDS,), callers=False)
def test_a_dtype_with_no_unit(a):
    return np.array([a[i] for i in range(len(a))], np.timedelta64)


@right((SECONDS,), callers=False)
def test_a_name_with_no_unit_for_a_list_with_other_uses(a):
    items = []
    for x in a:
        items.append(x)
    first = items[0]
    return np.array(items, "m8"), first


@right((np.array(["a", "bc"]),), callers=False)
def test_a_dtype_with_no_length(a):
    return np.array([a[i] for i in range(len(a))], np.str_)


@right((np.ones(3, "i4,f8"),), fires=False, callers=False)
def test_records_as_void(a):
    return np.array([a[i] for i in range(len(a))], np.void)


@right.script
def test_numpy_as_an_attribute_of_another_module():
    settings = type(np)("settings")
    settings.np = np
    kernel = numba.njit(lambda a: np.array([a[i] for i in range(len(a))], settings.np.float64))
    return lambda: kernel(np.arange(3.0))


def test_a_dtype_by_position_still_fuses():
    def kernel(a):
        return np.array([a[i] + 1 for i in range(len(a))], np.float64) * 2

    assert agree(kernel, distinct(1), parallel=True).loops == 1


test_the_advice = advice(
    "numba/list_to_array__two_loops",
    ("acc = []", "acc = np.empty(4)"),
    ("acc.append(a[i])", "acc[i] = a[i]"),
    ("acc.append(-a[j])", "acc[2 + j] = -a[j]"),
    ("np.array(acc)", "acc"),
)
