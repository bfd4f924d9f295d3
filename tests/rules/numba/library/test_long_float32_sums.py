import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def totals(a):
    return a.sum(), np.sum(a, dtype=a.dtype), a.mean(), np.mean(a), np.nansum(a)


LAYOUTS = [lambda a: a, lambda a: a.T, lambda a: a[::-1, 1:].T]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_float32_total_is_corrected_only_when_it_has_drifted(layout):
    noisy = layout(np.random.default_rng(0).normal(1, 3, (500, 600)).astype(np.float32))
    with kshim.configured(disable="long-float32-sums"):
        plain = numba.njit(totals)
        before = plain(noisy), plain(layout(noisy[:3, :3].copy()).copy())
    cured = numba.njit(totals)
    assert (cured(noisy), cured(layout(noisy[:3, :3].copy()).copy())) == before
    assert [each.return_type for each in cured.nopython_signatures] == [
        each.return_type for each in plain.nopython_signatures
    ]
    flat = layout(np.full((1500, 1500), 0.1, np.float32))
    np.testing.assert_allclose(cured(flat), totals(flat.astype(float)), rtol=1e-6)
    flat[5, 5] = np.nan
    np.testing.assert_allclose(cured(flat), totals(flat.astype(float)), rtol=1e-6)
    # Items are read four at a time, and these shapes leave some over.
    for shape in (1501, 1501), (1501, 1502), (1501, 1503), (750_001, 3):
        flat = layout(np.full(shape, 0.1, np.float32))
        flat[-1, -1] = 100
        np.testing.assert_allclose(cured(flat), totals(flat.astype(float)), rtol=1e-6)


@right((np.full(2**14, 0.25, np.float32),), (np.full(2**14, 3e38, np.float32),))
def test_totals_that_are_exact_or_overflow(a):
    return a.sum(), a.mean()


@right.script(callers=False)
def test_an_infinite_item_sets_no_flag():
    total = numba.guvectorize(["void(f4[:], f4[:])"], "(n)->()")(lambda a, out: out.fill(a.sum()))
    rows = np.ones((2, 2**14), np.float32)
    rows[0, 3], rows[1, :3] = -np.inf, (np.nan, np.inf, -np.inf)
    return lambda: total(rows)


test_the_advice = advice(
    "numba/float32_drift__mean_of_an_image", ("image.mean()", "image.sum(dtype=np.float64) / image.size")
)
