"""Lists, sets and views in compiled code, against the interpreter."""

from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")
ENDS = list(product([-5, -1, 0, 1, 2, 7], repeat=2))


def test_a_list_is_assigned_to_a_slice_of_itself():
    def kernel(start, stop):
        items = [np.full(1, 1.0), np.full(1, 2.0), np.full(1, 3.0)]
        alias = items
        items[start:stop] = alias
        items[::-1] = alias
        return [item[0] for item in items]

    same(kernel, *ENDS)


def test_a_typed_list_takes_items_at_the_start_of_an_inverted_slice():
    def kernel(items, start, stop, step):
        items[start:stop] = [8, 9]
        items[start:stop:step] = [7]

    compiled = numba.njit(kernel)
    for start, stop in ENDS:
        got, want = numba.typed.List([1, 2, 3]), [1, 2, 3]
        compiled(got, start, stop, 1)
        kernel(want, start, stop, 1)
        assert list(got) == want, (start, stop)


@pytest.mark.parametrize("kind", [np.bool_, np.uint8, np.int32, np.int64, np.uint64, np.float32])
def test_only_an_equal_number_is_in_a_set(kind):
    def kernel(a, number):
        return number in set(a), (number, 1) not in {(a[1], 1)}

    members = np.array([0, 1, -1]).astype(kind)
    compiled = numba.njit(kernel)
    for number in [0, 1, 2, -1, 255, 257, 2**32 + 1, 1.0, 1.5, -0.0, -0.5, 1e30, np.nan, np.inf]:
        assert compiled(members, number) == kernel(members.tolist(), number), number


def test_a_set_or_a_number_that_may_be_none():
    def kernel(is_there):
        members, number = ({1, 2}, 1.5)
        return 1.5 in (members if is_there else None), (number if is_there else None) in members

    same(kernel, (True,))


def test_a_list_or_set_in_a_tuple_is_written_back():
    def kernel(pair, *more):
        pair[0].append(pair[1][0].pop())
        more[0].append(len(pair[0]))

    def after(function):
        items, members, other = [1], {5}, [0]
        function((items, (members, 0.5)), other)
        function((items, ({6}, 0.5)), items)
        return items, members, other

    assert after(numba.njit(kernel)) == after(kernel)


def test_results_share_memory_where_numpys_do():
    def kernel(m, step):
        return np.resize(m, 2), np.nan_to_num(m), np.nan_to_num(m, False), m[1:, ::step].ravel()

    m, compiled = np.arange(12).reshape(3, 4), numba.njit(kernel)
    for step in (1, -1, 3, 4):
        for got, want in zip(compiled(m, step), kernel(m, step), strict=True):
            assert (got.tolist(), np.shares_memory(got, m)) == (want.tolist(), np.shares_memory(want, m))


def test_a_flat_view_keeps_its_array_alive():
    def kernel(n):
        flat = np.arange(2.0 * n).reshape(2, n)[1:, :].ravel()
        return flat, np.zeros(2 * n)

    same(kernel, (50,))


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


def test_a_set_survives_many_additions_and_removals():
    def kernel(size):
        members, found = set(range(size)), 0
        for i in range(5000):
            members.add(size + i)
            members.discard(i)
            found += -5 in members
        return found, sorted(members)

    same(kernel, (1,), (7,), (100,))
