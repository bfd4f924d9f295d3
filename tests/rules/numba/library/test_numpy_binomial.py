import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_binomial_draws_are_numpys():
    def kernel(rng, n, p):
        return rng.binomial(n, p, 2000), rng.random()

    compiled = numba.njit(nogil=True)(kernel)
    for n, p in (5, 0.3), (320, 0.125), (720, 0.1), (10**6, 0.9), (64, 0.5), (10**12, 0.3):
        np.testing.assert_equal(*(each(np.random.default_rng(3), n, p) for each in (compiled, kernel)))


@right(lambda: (np.random.default_rng(3), 20))
def test_few_trials(rng, n):
    return rng.binomial(n, 0.3)


test_the_advice = advice("numba/generator_binomial__middling_count", ("njit(kernel)", "kernel"))
