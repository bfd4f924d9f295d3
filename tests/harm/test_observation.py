"""Each kind of harm shows in the comparison."""

import warnings

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from kshim.matrix import observation
from kshim.matrix.harm import harm

pytestmark = pytest.mark.host("numba")
kept = []


def observed(function):
    with observation.watching() as seen:
        observation.call(seen, "call", function, lambda: [np.ones(2)])
    return seen


def doubled(v):
    v *= 2
    return v / 2


def warning(v):
    warnings.warn("new", stacklevel=1)
    return v + 0


@pytest.mark.parametrize(
    ("changed", "field"),
    [
        (lambda v: v + 1e-15, "values"),
        (lambda v: v.astype(np.float32), "values"),
        (lambda v: v[:], "values"),
        (lambda v: v[2], "values"),
        (doubled, "values"),
        (warning, "warnings"),
        (lambda v: kept.append(v) or v + 0, "held"),
    ],
)
def test_what_the_interpreter_can_see(changed, field):
    assert list(harm(observed(lambda v: v + 0), observed(changed))) == [field]


def test_another_result_type():
    def size_as(kind):
        return observed(numba.njit(lambda v: kind(len(v))))

    assert list(harm(size_as(np.int64), size_as(np.int32))) == ["signatures"]


def test_allocations_leaks_and_cache_hits(python):
    program = """
        import numba, numpy as np
        from kshim.matrix import observation
        from kshim.matrix.harm import harm

        def observed(function, **options):
            with observation.watching() as seen:
                observation.call(seen, "call", numba.njit(**options)(function), lambda: [2])
            return seen

        def once(n): return len(np.ones(n))
        def twice(n): return int((np.ones(n) * np.ones(n).sum())[0])
        def raising(n): raise ValueError
        inner = numba.njit(raising)
        def leaking(n):
            scratch = np.ones(n)
            inner(n)
            return scratch

        cold, warm = observed(once, cache=True), observed(once, cache=True)
        for pair in (warm, cold), (cold, observed(twice)), (observed(raising), observed(leaking)):
            print(*harm(*pair))
    """
    done = python(program, KSHIM=0, NUMBA_NRT_STATS=1)
    assert done.stdout.splitlines() == ["cache_hits", "allocations", "allocations leaks"], done.stderr
