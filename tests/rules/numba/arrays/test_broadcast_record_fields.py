import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def inputs(*shape):
    def make():
        records = np.zeros(2, [("p", "f8", (2, 3)), ("q", "f8", (1, 3))])
        records["q"] = [7, 8, 9]
        return [records, np.arange(1.0, 7.0)[: np.prod(shape)].reshape(shape)]

    return make


def test_a_value_is_broadcast_or_refused():
    def kernel(records, value):
        records[0]["p"] = value
        records[1]["p"] = records[0]["q"]

    compiled = agree(kernel, inputs(2, 3), inputs(1, 3), inputs(2, 1), inputs(1, 1)).function
    for shape in (3, 2), (2, 2), (0, 3):
        records, value = inputs(*shape)()
        with pytest.raises(ValueError, match="could not broadcast"):
            compiled(records, value)
        assert not records["p"].any()


def test_a_value_that_is_part_of_the_field():
    def kernel(records, value):
        records[0]["p"] = value
        records[0]["p"] = records[0]["p"][0][:2].reshape(2, 1)

    agree(kernel, inputs(2, 3))


@right(inputs(2, 3))
def test_a_value_of_the_fields_shape(records, value):
    records[0]["p"] = value
    records[1]["q"] = records[0]["q"]
    return records[0]["p"][1, 2]


test_the_advice = advice(
    "numba/record_field__short_value", ('records[0]["p"] = value', 'records[0]["p"][:] = value')
)
