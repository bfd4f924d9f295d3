import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_dict_keys_are_equal_by_value_and_values_are_still_counted():
    def kernel(zero):
        table = {(0.0, 1, 0j): np.ones(3)}
        for step in range(1, 40):
            table[step / 2, 1, 0j] = np.full(3, 5.0)
        table[zero, 1, complex(zero, zero)] += 1
        return len(table), table[0.0, 1, 0j]

    same(kernel, (-0.0,))
    table = numba.typed.Dict.empty(numba.float64, numba.int64)
    table[0.0], table[1.0], table[-0.0] = 1, 4, 3
    assert list(table.values()) == [3, 4]


@right((0.5,), (0.0,))
def test_keys_of_one_sign_with_counted_values(x):
    table = {x: np.ones(2)}
    table[x + 1] = np.zeros(2)
    table[x] = np.full(2, 3.0)
    return table[x], len(table)


test_the_advice = advice("numba/dict_zero__grid_cell", ("np.rint(x),", "np.rint(x) + 0.0,"))
