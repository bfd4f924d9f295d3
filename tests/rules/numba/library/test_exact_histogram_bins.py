from math import nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_a_histogram_counts_by_its_edges_and_refuses_an_infinite_range():
    rng = np.random.default_rng(0)
    readings = [[np.round(rng.normal(size=200), 1) + far, bins] for far in (0, 1e9) for bins in range(1, 60)]
    compiled = same(lambda a, bins: np.histogram(a, bins), *readings, [np.full(3, 2.0), 4])
    assert compiled(np.array([1, np.nan, 2]), 2)[0].tolist() == [1, 1]
    for odd in (np.inf, -np.inf):
        with pytest.raises(ValueError, match="not finite"):
            compiled(np.array([1, odd, 2]), 2)
    outside = np.array([np.nan, np.inf, -1e300, np.nextafter(0.7, 1), 0.7, -0.3, np.nextafter(-0.3, -1)])
    same(lambda a, bins: np.histogram(a, bins, (-0.3, 0.7)), *readings, [outside, 10])
    same(lambda a: np.histogram(a, 7), [np.arange(1500).reshape(30, 50).T % 22])


@right((np.array([0.05, 0.31, 2.0, 0.93, nan]), 0.0))
def test_values_away_from_the_edges(a, low):
    return np.histogram(a, 4, (low, 1.0))


@right((np.ones(4), 0), callers=False)
def test_a_caught_error_holds_no_argument(a, bins):
    try:
        return np.histogram(a, bins, (0.0, 9.0))[0].sum()
    except Exception:
        return -1


test_the_advice = advice(
    "numba/histogram_edges__tenths",
    ("(readings, 10)", "(readings, np.linspace(readings.min(), readings.max(), 11))"),
)
