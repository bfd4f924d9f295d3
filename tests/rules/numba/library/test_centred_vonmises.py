import random

import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_only_numpys_von_mises_angles_are_centred():
    with kshim.configured(enable="centred-vonmises"):
        angles, pythons = numba.njit(
            lambda: (np.random.vonmises(0.0, 1.0, size=500), random.vonmisesvariate(-1.0, 1000.0))
        )()
    assert -np.pi <= angles.min() < 0 < angles.max() <= np.pi < pythons


test_the_advice = advice(
    "numba/vonmises_range__negative_mean",
    ("np.random.vonmises(mu, 1000.0)", "(np.random.vonmises(mu, 1000.0) + np.pi) % (2 * np.pi) - np.pi"),
)
