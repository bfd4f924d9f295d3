import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_any_axis_may_be_the_empty_one():
    function = njit(parallel=True)(lambda m, which: m.min() if which else m.argmax())
    for which in 0, 1:
        with pytest.raises(ValueError, match="zero-size|empty"):
            function(np.zeros((3, 0), int), which)


@right((np.arange(6).reshape(3, 2),), (np.zeros((3, 0), int),), parallel=True)
def test_an_empty_array_that_the_program_tests_for(m):
    return m.max() if m.size else 0


test_the_advice = advice(
    "numba/parfor_empty__no_columns",
    ("    return m.max()", "    if m.size == 0:\n        raise ValueError\n    return m.max()"),
)
