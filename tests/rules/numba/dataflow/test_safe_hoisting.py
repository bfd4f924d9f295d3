import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, distinct, vector

pytestmark = pytest.mark.host("numba")
RULE = "safe-hoisting"


def kept_in_a_list(a):
    out = np.empty(len(a))
    for i in prange(len(a)):
        rows = []
        for j in range(3):
            row = np.empty(2)
            row[:] = a[i] + j
            rows.append(row[1:])
        out[i] = rows[0][0]
    return out


def previous_step(a):
    out = np.empty(len(a))
    for i in prange(len(a)):
        state = np.ones(2)
        for _ in range(3):
            step = np.empty(2)
            step[0] = state[1] + a[i]
            step[1] = state[0]
            state = step
        out[i] = state[1]
    return out


def selection_updated(a):
    out, first = np.empty(len(a)), np.array([0, 1])
    for i in prange(len(a)):
        t = a[first]
        view = t[1:]
        view[0] += i
        out[i] = t[1]
    return out


def list_extended(a):
    out = np.empty(len(a))
    for i in prange(len(a)):
        items = [1.0]
        items += [a[i]]
        out[i] = len(items)
    return out


@pytest.mark.parametrize("kernel", [kept_in_a_list, previous_step, selection_updated, list_extended])
def test_each_iteration_has_its_own(kernel):
    assert RULE in agree(kernel, distinct(1), parallel=True).fired


def test_a_scratch_array_is_still_hoisted():
    def kernel(a):
        out = np.empty(len(a))
        for i in prange(len(a)):
            scratch = np.empty(2)
            for j in range(2):
                scratch[0], scratch[1] = a[i], j
                out[i] = scratch[0] + scratch[1]
        return out

    compiled = agree(kernel, distinct(1), parallel=True)
    (info,) = compiled.diagnostics.hoist_info.values()
    assert "safe-hoisting" not in compiled.fired
    assert "scratch" in [statement.target.name for statement in info["hoisted"]]


def test_statements_that_may_raise_stay_in_their_branch_or_loop():
    def kernel(a, n, mask):
        out = np.ones(len(a))
        for i in prange(len(a)):
            if n > 0:
                out[i] += np.zeros(n).sum()
            for k in range(n):
                scratch = np.empty(n)
                scratch[0] = k
                out[i] += scratch[0]
            if len(mask) == len(a):
                out[i] += a[mask][0]
        return out

    agree(kernel, (vector(), -1, vector(3) > 0), (vector(), 3, vector() > 5), parallel=True)


@right((vector(), 2), parallel=True)
def test_scratch_in_a_branch_is_allocated_once_for_each_thread(a, n):
    for i in prange(len(a)):
        if a[i] > 0:
            scratch = np.empty(n)
            scratch[0] = a[i]
            a[i] = scratch[0] * 2


test_the_advice = advice(
    "numba/hoist__view_in_list",
    ("b = np.zeros(3)", "b = fresh()"),
    ("def kernel", "@njit\ndef fresh():\n    return np.zeros(3)\n\n\ndef kernel"),
)
