import numpy as np
import pytest

numba = pytest.importorskip("numba")


from numba import njit

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@right((np.array([0, 0, 0, 0, 0, 1, 2]), False), (np.array([1]), True))
def test_counts_stay_integers_where_a_caller_can_tell(labels, normalise):
    counts = [0] * 3
    for k in labels:
        counts[k] += 1
    ways = counts[0] * 2**55 + 1
    if normalise:
        for k in range(3):
            counts[k] /= len(labels)
    return counts, ways


@right((2.0, 3), callers=False)
def test_a_list_whose_items_go_into_floats(x, n):
    totals, rows = [0] * 2, [[0] * 2 for _ in range(n)]
    totals[0] += 1
    totals[1] = rows[1][0] = x
    return totals[0] / n, int(totals[1]), rows[1][0] * 0.5, len(totals)


@right((2.5, 2**60 + 1), fires=False, callers=False)
def test_a_list_that_is_meant_to_truncate(x, big):
    cells = [0, 0]
    cells[0], cells[1] = x, big
    return int(cells[0]), cells[1] + 1


def test_lists_of_zeros_take_floats():
    def kernel(x, n):
        repeated, written = [0] * n, [0, 0]
        rows, made = [n * [0] for _ in range(2)], [1 for _ in range(n)]
        alias, total = repeated if n > 1 else written, 0.0
        for i in range(2):
            alias[i] += x
            made[i] += 1
        for row in rows:
            row[1] += x
        made[0] /= 4
        made[0], made[2] = made[2], made[0]
        for each in made:
            total += each
        return repeated[1] / 1, float(written[0]), rows[1][1] * 2.0, total

    agree(kernel, (0.5, 3))


@pytest.mark.parametrize("last", ["totals", "totals[0] + totals[1]", "sum(totals)"])
def test_a_fraction_that_would_be_lost_raises(last):
    space = {}
    exec(f"def kernel(x):\n totals = [0] * 2\n totals[0] += x\n return {last}", space)
    compiled = njit(space["kernel"])
    assert repr(compiled(2.0)) in ("[2, 0]", "2")
    for lost in (0.5, np.nan):
        with pytest.raises(ValueError, match=r"line 3 of kernel stores a fraction.*\[0\.0\] \* n"):
            compiled(lost)


@pytest.mark.parametrize(
    "step", ["t.extend([big])", "t += [big]", "put(t, big)", "t[1] = big", "t.append(big)", "t[:1] = [big]"]
)
def test_a_list_that_gets_large_integers_keeps_them(step):
    space = {"put": njit(lambda items, value: items.append(value))}
    lines = "t = [0] * 2", "if never: t[0] = 0.5", step, "return int(t[0]) + int(t[-1])"
    exec("def kernel(big, never):\n " + "\n ".join(lines), space)
    agree(space["kernel"], (2**60 + 1, False))


def test_many_branches_before_the_store():
    space, branches = {}, "".join(f" if a[{i % 7}] > {i}: x += 0.5\n" for i in range(60))
    exec(f"def kernel(a):\n t = [0] * 4\n x = 0.0\n{branches} t[1] = x\n return t[1] / 1", space)
    agree(space["kernel"], (np.ones(7),))


@right((2.5, np.zeros(2, np.uint8)), fires=False, callers=False)
def test_lists_that_are_converted_whole(x, out):
    levels, pixels = [0, 0], [0, 0]
    levels[0] = pixels[1] = x
    out[:] = levels
    return np.array(pixels).astype(np.uint8)


test_the_advice = advice("numba/truncating_list__totals_from_zero", ("[0] * 2", "[0.0] * 2"))
