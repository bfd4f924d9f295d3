import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("order", ["C", "F"])
def test_every_shift_within_a_row_or_a_column(order):
    def kernel(t, u, to, source, step):
        t[1, to : to + 3] = t[1, source : source + 3][::step]
        t[to : to + 3, -1] = t[source : source + 3, -1][::step]
        u[1, 2, to : to + 3] = u[1, 2, source : source + 3][::step]
        u[0, to : to + 3, 1:] = u[0, source : source + 3, :-1][::step]

    def inputs(*places):
        return lambda: [np.arange(6**n).reshape((6,) * n).copy(order) for n in (2, 3)] + list(places)

    agree(kernel, *[inputs(to, source, step) for to in range(4) for source in range(4) for step in (1, -1)])


def test_index_arrays_masks_and_backward_slices():
    def kernel(t):
        t[0, np.array([4, 5, 3])] = t[0, 3:]
        t[1, np.array([False, False, False, True, True, True])] = t[1, 2:5]
        t[2, 5:2:-1] = t[2, 3:]

    agree(kernel, lambda: [np.arange(36).reshape(6, 6)])


def test_a_shift_towards_the_start_allocates_nothing(python):
    program = """
        import kshim, numba, numpy as np
        from numba.core.runtime import rtsys

        @numba.njit
        def shift(t, to, source):
            for row in range(len(t)):
                t[row, to : to + 3] = t[row, source : source + 3]

        t = np.zeros((50, 6))
        for places in [(1, 2), (2, 1)]:
            shift(t, *places)
            before = rtsys.get_allocation_stats().alloc
            shift(t, *places)
            print(rtsys.get_allocation_stats().alloc - before >= 50)
    """
    assert python(program, NUMBA_NRT_STATS=1).stdout.split() == ["False", "True"]


@right((np.arange(12.0).reshape(2, 6), 1))
def test_another_row_and_a_shift_towards_the_start(t, row):
    t[row, 1:] = t[0, :-1]
    t[row, :-1] = t[row, 1:]
    return t


@right((np.ones((3, 0)),))
def test_rows_of_no_items_are_not_copied(table):
    for row in range(len(table)):
        table[row] = table[row]


@right((np.arange(27.0).reshape(9, 3).T,), (np.arange(27.0).reshape(9, 3).T[:, ::-1],), callers=False)
def test_a_shift_between_rows_that_interleave(t):
    t[0, 3:] = t[2, :-3]
    return t


@right((np.arange(12.0).reshape(4, 3).T,))
def test_a_reversed_row_whose_items_lie_between_the_targets(t):
    t[0, :] = t[-1, ::-1]
    return t.sum()


test_the_advice = advice("numba/row_overlap__insert_in_row", ("at:-1]", "at:-1].copy()"))
