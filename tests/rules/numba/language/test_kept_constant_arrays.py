import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right

pytestmark = pytest.mark.host("numba")


TABLE = np.arange(6.0)[::2]


@right((1,))
def test_a_global_array_that_is_not_contiguous(at):
    return TABLE[at], TABLE[1:].sum()
