import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, counting

pytestmark = pytest.mark.host("numba")


def test_operands_must_broadcast_to_the_output():
    shapes = (2, 3), (1, 3), (2, 1)
    inputs = [lambda shape=shape: [np.ones(shape), np.zeros((2, 3))] for shape in shapes]
    function = agree(lambda a, out: np.add(a, 1, out), *inputs).function
    for a, out in ((2, 4), (2, 3)), ((2, 2), (2, 3)), ((2, 3), (1, 3)):
        with pytest.raises(ValueError, match="broadcast"):
            function(np.ones(a), np.zeros(out))


@right((counting(2, 3), counting(3)), (counting(2, 3), counting(1)), (counting(2, 0), counting(1)))
def test_operands_that_broadcast(m, row):
    m += row
    return np.multiply(row, 2.0, m)


test_the_advice = advice(
    "numba/output_shape__longer_operand", ("+= amounts", "+= np.broadcast_to(amounts, totals.shape)")
)
