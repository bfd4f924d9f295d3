import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right

pytestmark = pytest.mark.host("numba")


@right((np.arange(4.0),), parallel=True)
def test_an_unused_draw_that_no_other_follows(a):
    np.random.rand()
    return a * 2
