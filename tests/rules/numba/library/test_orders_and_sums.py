"""The order of `np.nditer`, long float32 sums, and random draws."""

from itertools import permutations, product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

import kshim
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def views():
    block = np.arange(96.0).reshape(4, 4, 6)
    cuts = slice(None, None, 2), slice(None, None, -2), slice(1, 2)
    for cut, order in product(product(cuts, repeat=3), permutations(range(3))):
        yield block[cut].transpose(order)
    yield block[:0, :, ::-2]
    yield np.broadcast_to(block[0, 0, ::-1], (2, 3, 6))


def test_nditer_follows_the_memory():
    def kernel(a):
        return [each.item() for each in np.nditer(a)]

    compiled = numba.njit([(numba.types.Array(numba.float64, 3, "A", readonly=True),)])(kernel)
    for view in views():
        assert compiled(view) == (kernel(view) if view.size else [])


def test_nditer_keeps_several_operands_in_step():
    def kernel(a, b):
        return [x.item() * 100 + y.item() + z.item() for x, y, z in np.nditer((a, b, 0.5))]

    m = np.arange(36.0).reshape(6, 6)
    forms = m[::2, ::2], m[::2, ::2].T, m[::-2, ::2], m[::-2, ::-2].T
    same(kernel, *product(forms, repeat=2))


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


def test_binomial_draws_are_numpys():
    def kernel(rng, n, p):
        return rng.binomial(n, p, 2000), rng.random()

    compiled = numba.njit(nogil=True)(kernel)
    for n, p in (5, 0.3), (320, 0.125), (720, 0.1), (10**6, 0.9):
        np.testing.assert_equal(*(each(np.random.default_rng(3), n, p) for each in (compiled, kernel)))


def test_a_shuffle_keeps_every_record():
    def kernel(rows):
        np.random.seed(3)
        other = np.random.permutation(rows)
        np.random.shuffle(rows[::2])
        return other, rows

    rows = np.array([(i, i / 2) for i in range(9)], "i4, f8")
    np.testing.assert_equal(numba.njit(kernel)(rows.copy()), kernel(rows.copy()))
