import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


TABLE = np.arange(6.0)[::2]


@right((1,))
def test_a_global_array_that_is_not_contiguous(at):
    return TABLE[at], TABLE[1:].sum()


test_the_advice = advice(
    "numba/freed_constant__computed_table",
    ("        watched.append(weakref.ref(values))", "        watched.extend([weakref.ref(values), values])"),
)
