import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_an_index_range_may_be_empty_but_not_negative():
    def kernel(shape):
        return len(list(np.ndindex(shape)))

    function = agree(kernel, lambda: [(2, 3)], lambda: [(0, 3)]).function
    with pytest.raises(ValueError, match="negative"):
        function((2, -1))


@right((2, np.uint8(200)), (0, np.uint8(3)))
def test_sizes_that_are_empty_narrow_or_in_a_branch_not_taken(rows, columns):
    total = 0
    for i, j in np.ndindex(rows, columns):
        total += i * j
    if rows > 2:
        total += len(list(np.ndindex(rows - 3)))
    return total


test_the_advice = advice(
    "numba/negative_ndindex__inner_cells",
    ("    count = 0\n", "    if min(rows - 2, columns - 2) < 0:\n        raise ValueError\n    count = 0\n"),
)
