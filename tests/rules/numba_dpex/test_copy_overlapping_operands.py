import sys

import numpy as np
import pytest

from tests.harm import right
from tests.rules.numba_dpex.programs import check, checked, dx, fired, numbers, upload

pytestmark = pytest.mark.host("numba-dpex")

RULE = "copy-overlapping-operands"


def copies(run):
    return [detail for detail in fired(RULE, run) if "was copied" in detail]


def shift_rows(a):
    a[1:] = a[:-1]


def shift_columns(a):
    a[:, 1:] = a[:, :-1]


def reverse(a):
    a[:] = a[::-1]


def add_shifted(a):
    a[1:] += a[:-1]


def add_transpose(a):
    a += a.T


def smooth(a):
    a[1:-1] = 2 * a[2:] + a[:-2]


def scale_by_first_row(a):
    a[:] = a * a[0]


def shift_repeatedly(a):
    for _ in range(3):
        a[1:, 0] = a[:-1, 0]


@pytest.mark.parametrize(
    ("program", "order"),
    [
        (shift_rows, "F"),
        (shift_columns, "C"),
        (reverse, "C"),
        (add_shifted, "C"),
        (add_transpose, "C"),
        (smooth, "C"),
        (scale_by_first_row, "C"),
        (shift_repeatedly, "F"),
    ],
)
def test_statement_reads_its_source_first(program, order):
    check(program, numbers(33, 33, order=order))


def assign(target, source):
    target[:] = source


@pytest.fixture(scope="module")
def compiled_assign():
    return dx.dpjit(assign)


def test_arguments_are_copied_exactly_when_they_share_an_element(compiled_assign):
    rng = np.random.default_rng(0)

    def random_slice():
        step, start = int(rng.choice([2, 3, 4, -2, -3])), int(rng.integers(60, 140))
        return slice(start, start + 15 * step, step)

    outcomes = set()
    for _ in range(100):
        to, source = random_slice(), random_slice()
        base = numbers(200)
        views = lambda a, to=to, source=source: (a[to], a[source])  # noqa: E731
        copied = bool(
            copies(
                lambda base=base, views=views: check(
                    compiled_assign, base, views=views, reference=assign_copy
                )
            )
        )
        assert copied == (to != source and np.shares_memory(base[to], base[source]))
        outcomes.add(copied)
    assert outcomes == {True, False}


def assign_copy(target, source):
    target[:] = source.copy()


def test_same_view_and_empty_views_are_not_copied(compiled_assign):
    assert not copies(lambda: check(compiled_assign, numbers(8), views=lambda a: (a[::2], a[::2])))
    assert not copies(lambda: check(compiled_assign, numbers(8), views=lambda a: (a[1:1], a[:0])))


def test_blocks_of_columns_are_not_copied():
    def halves(a):
        a[:, :2] = a[:, 2:]

    assert not copies(lambda: check(halves, numbers(5, 4)))


def test_fresh_result_gets_no_test():
    assert not fired(RULE, lambda: check(lambda a: a[1:] - 2 * a[:-1], numbers(9)))


def test_arguments_are_released(compiled_assign):
    a = upload(numbers(9))
    target, source = a[1:], a[:-1]
    before = sys.getrefcount(target), sys.getrefcount(source)
    compiled_assign(target, source)
    assert (sys.getrefcount(target), sys.getrefcount(source)) == before


def test_interleaved_views_do_not_enter_the_interpreter(compiled_assign, monkeypatch):
    from kshim.memory.layout import View

    monkeypatch.setattr(View, "overlaps", None)
    check(compiled_assign, numbers(8), views=lambda a: (a[::2], a[1::2]))


@right.script
def test_views_that_lie_apart_or_are_one():
    def halves(a):
        a[:4] = a[4:]
        a[:] += a

    return checked(halves, numbers(8))
