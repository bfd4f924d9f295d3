import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="wide-vector-sums"):
        yield


def test_a_sum_of_bytes_is_wide_unless_it_names_a_type():
    agree(lambda v: (np.sum(v, axis=0), v.sum(0, np.uint8)), lambda: [np.full(3, 200, np.uint8)])


test_the_advice = advice("numba/vector_sum__count_of_flags", ("sum(axis=0)", "sum()"))
