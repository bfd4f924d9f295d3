import inspect

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, prange
from numba.core.typing.templates import builtin_registry

from kshim.rules.numba.parallel.rebound_array_reductions import _refuse_change
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS, agree, counting

pytestmark = pytest.mark.host("numba")


def rows():
    return [np.arange(12.0).reshape(4, 3) % 5, np.zeros(3)]


def test_a_conditional_ufunc_leaves_the_first_array_alone():
    def kernel(m, top):
        for i in numba.prange(len(m)):
            if i != 1:
                top = np.maximum(top, m[i])
        return top

    agree(kernel, rows, parallel=True)


def test_an_update_in_place_stays_parallel():
    def kernel(m, total):
        for i in numba.prange(len(m)):
            row = m[i]
            row = row * 2
            total += row
        return total

    assert "rebound-array-reductions" not in agree(kernel, rows, parallel=True).fired


def beside_a_sum(m, limit):
    top, total = np.zeros(1), 0.0
    for i in prange(len(m)):
        total += m[i, 0]
        if m[i, 0] > limit:
            top = top + m[i]
    return top, total


def test_an_update_that_would_be_lost_beside_a_sum_is_refused():
    with pytest.raises(ValueError, match="update it with"):
        njit(parallel=True)(beside_a_sum)(counting(4, 1), 2)


test_an_update_that_never_runs_beside_a_sum = right((FRACTIONS[:, None], 9), callers=False, parallel=True)(
    beside_a_sum
)


def test_a_sum_beside_an_update_in_every_iteration():
    def kernel(m, weighted):
        weights = 0.0
        for i in prange(len(m)):
            weights += m[i, 0]
            weighted = weighted + m[i]
        return weighted, weights

    agree(kernel, rows, parallel=True)


@right((FRACTIONS[None], np.zeros(101)), parallel=True)
def test_an_update_that_never_runs_beside_divisions_by_zero_and_an_inner_sum(m, top):
    out = np.empty((len(m), 3))
    for i in prange(len(m)):
        zero, total = m[i, 0] * 0, 0.0
        for j in prange(m.shape[1]):
            total += m[i, j]
        out[i, 0], out[i, 1], out[i, 2] = 1 / zero, divmod(total, zero)[0], total
        if m[i, 0] > 99:
            top = top + m[i]
    return top, out


@right((counting(3, 2),), fires=False, callers=False, parallel=True)
def test_loops_that_run_in_order_anyway(m):
    out = np.empty(len(m))
    for i in prange(len(m)):
        force, energy = m[0], 0.0
        for j in prange(len(m)):
            if i != j:
                force = force + m[j]
                energy += m[j, 0]
        out[i] = force[0] + energy
    total, weight = m[0], 0.0
    for i in prange(len(m)):
        assert m[i, 0] > 0
        if m[i, 0] > 1:
            total = total + m[i]
            weight += m[i, 1]
    return out, total, weight


@right((FRACTIONS[None], np.uint64(2**63 + 5), np.empty(1, "u8"), False), callers=False, parallel=True)
def test_an_update_that_never_runs_beside_an_unsigned_index(m, base, keys, is_on):
    total = m[0]
    for i in prange(len(m)):
        keys[i] = (base + i) // np.uint64(3)
        if is_on:
            total = total + m[i]
    return total


def test_an_update_in_an_inner_loop():
    def kernel(m, total):
        for _ in prange(2):
            for j in prange(len(m)):
                total = total + m[j]
        return total

    agree(kernel, rows, parallel=True)


def test_the_overload_has_its_functions_parameter_names():
    (template,) = (
        t for key, kind in builtin_registry.globals if key is _refuse_change for t in kind.templates
    )
    assert inspect.signature(template._overload_func) == inspect.signature(_refuse_change)


test_the_advice = advice(
    "numba/rebound_reduction__sum_of_rows", ("total = total + matrix", "total += matrix")
)
