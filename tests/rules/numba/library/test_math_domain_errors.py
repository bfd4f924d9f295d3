import math
from math import inf, nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_domain_errors_are_raised_only_once_enabled():
    def kernel(x):
        return math.log(x), math.sqrt(x)

    assert numba.njit(kernel)(0.0) == (-inf, 0.0)
    with kshim.configured(enable="math-domain-errors"):
        checked = same(kernel, (4.0,), (4,), (inf,), (nan,))
        same(lambda z: np.log(z), (0j,))
        with pytest.raises(ValueError, match="math domain error"):
            numba.njit(lambda x: math.asin(x))(inf)
        for outside in (0.0, -1.0, -inf, -3):
            with pytest.raises(ValueError, match="math domain error"):
                checked(outside)


test_the_advice = advice(
    "numba/math_domain__negative_root",
    ("    return math.sqrt(x)", "    if x < 0:\n        raise ValueError\n    return math.sqrt(x)"),
)
