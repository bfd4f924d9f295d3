"""Values that Numba's passes lose: in lists, unrolled loops, closures, comprehensions and `try`."""

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import literal_unroll

from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_lists_of_zeros_take_floats():
    def kernel(x, n):
        repeated, written = [0] * n, [0, 0]
        rows, made = [n * [0] for _ in range(2)], [1 for _ in range(n)]
        alias = repeated if n > 1 else written
        for i in range(2):
            alias[i] += x
            rows[i][i] = x
        made[0], made[2] = 3, x
        return repeated, written, rows[0], rows[1], made

    agree(kernel, lambda: [0.5, 3])


def test_a_list_that_holds_other_integers_keeps_them():
    def kernel(n):
        counts, stored, written = [0] * 2, [0] * 2, [3**35, 1]
        counts[0] += n
        stored[0], stored[1], written[1] = n / n, n**35, n / n
        return counts, stored[1], written[0]

    assert "widened-lists" not in agree(kernel, lambda: [3]).fired


def test_lists_that_count_feed_each_other_or_are_rows_take_floats():
    def kernel(x):
        counts, sums, rows = [0] * 2, [0] * 2, [[0] * 2 for _ in range(2)]
        for i in range(3):
            counts[i % 2] += 1
        counts[0] /= 4
        counts[0], counts[1] = counts[1], counts[0]
        sums[0] = counts[1]
        for row in rows:
            row[1] += x
        return counts, sums, rows[1]

    agree(kernel, lambda: [0.5])


def test_a_list_that_gets_integers_in_another_way_keeps_them():
    @numba.extending.register_jitable
    def put(items, value):
        items[1] = value

    def kernel(big, unsigned, never):
        extended, joined, given, rows, merged = (
            [0] * 2,
            [0] * 2,
            [0] * 2,
            [[0] * 2 for _ in range(2)],
            [0] * 2,
        )
        if never:
            extended[0] = joined[0] = given[0] = rows[0][0] = 0.5
        extended.extend([big])
        joined += [big]
        put(given, big)
        for row in rows:
            row[1] = big
        merged[0] = unsigned[0] if big else 0
        return extended, joined, given, rows[0], merged

    assert "widened-lists" not in agree(kernel, lambda: [2**60 + 1, np.ones(1, np.uint64), False]).fired


def test_whole_floats_and_lists_whose_copies_get_integers_are_left_alone():
    def whole(x):
        counts = [0, 0]
        counts[0] += 2.0
        counts[1] = np.floor(x)
        return counts

    def copied(x, big):
        first = [0, 0]
        first[0] = x
        second = first.copy()
        second[1] = big
        return second

    assert "widened-lists" not in agree(whole, lambda: [2.5]).fired
    assert "widened-lists" not in agree(copied, lambda: [2.0, 2**60 + 1]).fired


def test_an_unrolled_loop_hands_its_variables_to_its_exits():
    def kernel(parts, least):
        n = total = 0
        for part in literal_unroll(parts):
            n = len(part)
            total = n * 2
            if n > least + 1:
                return n
            if n > least:
                break
        else:
            return -1
        return total

    agree(kernel, *(lambda least=least: [(np.arange(2), np.arange(4.0)), least] for least in (0, 1, 2, 9)))


def test_captured_and_default_strings_stay_text():
    apply = numba.njit(lambda function, x: function(x))

    @numba.njit
    def kernel():
        word = "it's"
        return apply(lambda s, end="None": s + word + end, "1")

    assert kernel() == "1it'sNone"


@pytest.mark.parametrize("parallel", [False, True])
def test_a_comprehension_over_an_empty_range_is_empty(parallel):
    def kernel(n):
        return np.array([i * 0.5 for i in range(n - 1)]), np.array([i * 0.5 for i in range(2, n)])

    agree(kernel, lambda: [0], lambda: [4], parallel=parallel)


def test_unused_steps_inside_try_still_raise():
    def kernel(n):
        items, failed = [1, 2], np.array([0 for _ in range(2)])
        try:
            _first, _second = np.zeros(n + 1)
        except Exception:
            failed[0] = 1
        try:
            {1: items[0]}[n]
        except Exception:
            failed[1] = 1
        return failed

    agree(kernel, lambda: [0], lambda: [1], lambda: [2])
