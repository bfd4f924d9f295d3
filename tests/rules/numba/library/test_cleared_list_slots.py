import operator

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("at", [0, 1, -1])
def test_a_list_keeps_its_items_when_others_are_moved(at):
    def kernel(at):
        rows = [np.full(4, 1.0 * i) for i in range(6)]
        taken = rows.pop(at)
        rows.append(np.full(4, 6.0))
        del rows[1:3]
        rows.extend([np.full(4, 7.0), np.full(4, 8.0)])
        rows[1:1] = [np.full(4, 9.0), taken]
        rows[2:5] = rows[:1]
        rows.append(np.full(4, 10.0))
        return taken, rows, [np.zeros(4) for _ in range(20)]

    same(kernel, (at,))


@right((0,), (2,))
def test_items_that_move_and_are_not_overwritten(at):
    rows = [np.full(2, 1.0), np.full(2, 2.0), np.full(2, 3.0), np.full(2, 4.0)]
    return rows.pop(at)[0] + rows[at][0]


@right((4, 6), (2, 6), (4, 5))
def test_items_that_a_shorter_slice_drops_do_not_leak(start, stop):
    rows = [np.full(2, 1.0 * i) for i in range(6)]
    rows[start:stop] = [np.full(2, 9.0)]
    while len(rows) < 6:
        rows.append(np.full(2, 7.0))
    return rows[4][0] + rows[5][0]


@right((4,), (2,))
def test_items_that_a_call_of_setitem_drops_do_not_leak(start):
    rows = [np.full(2, 1.0 * i) for i in range(6)]
    operator.setitem(rows, slice(start, None), [np.full(2, 9.0)])
    while len(rows) < 6:
        rows.append(np.full(2, 7.0))
    return rows[4][0] + rows[5][0]


@numba.extending.intrinsic
def assign(typing_context, items, index, source):
    def generate(context, builder, signature, args):
        return context.get_function(operator.setitem, signature)(builder, args)

    return numba.none(items, index, source), generate


@right((4,), (2,), promised="the manual describes intrinsics")
def test_items_that_an_intrinsic_drops_do_not_leak(start):
    rows = [np.full(2, 1.0 * i) for i in range(6)]
    assign(rows, slice(start, None), [np.full(2, 9.0)])
    while len(rows) < 6:
        rows.append(np.full(2, 7.0))
    return rows[4][0] + rows[5][0]


@right((True, 0), (False, 0), (False, -1), (False, 1))
def test_items_of_an_emptied_list_do_not_leak(clears, times):
    rows = [np.full(2, 1.0 * i) for i in range(6)]
    if times < 1:
        rows.pop(0)
        rows.append(rows[0])
    if clears:
        rows.clear()
    else:
        rows *= times
    return len(rows)


def test_an_item_outlives_its_emptied_list():
    def kernel(times):
        rows = [np.full(4, 1.0 * i) for i in range(6)]
        kept, others = rows[2], rows[3:]
        rows.clear()
        rows.append(np.full(4, 6.0))
        others *= times
        others.append(np.full(4, 7.0))
        return kept, rows, others, [np.zeros(4) for _ in range(20)]

    same(kernel, (0,), (2,))


test_the_advice = advice("numba/list_slot__sliding_window", ("window.pop(0)", "window = window[1:]"))
