from itertools import permutations, product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="nditer-in-memory-order"):
        yield


def views():
    block = np.arange(96.0).reshape(4, 4, 6)
    cuts = slice(None, None, 2), slice(None, None, -2), slice(1, 2)
    for cut, order in product(product(cuts, repeat=3), permutations(range(3))):
        yield block[cut].transpose(order)
    yield block[:0, :, ::-2]
    yield np.broadcast_to(block[0, 0, ::-1], (2, 3, 6))


def test_nditer_follows_the_memory():
    def kernel(a):
        return [each.item() for each in np.nditer(a)]

    compiled = numba.njit([(numba.types.Array(numba.float64, 3, "A", readonly=True),)])(kernel)
    for view in views():
        assert compiled(view) == (kernel(view) if view.size else [])


def test_nditer_keeps_several_operands_in_step():
    def kernel(a, b):
        return [x.item() * 100 + y.item() + z.item() for x, y, z in np.nditer((a, b, 0.5))]

    m = np.arange(36.0).reshape(6, 6)
    forms = m[::2, ::2], m[::2, ::2].T, m[::-2, ::2], m[::-2, ::-2].T
    same(kernel, *product(forms, repeat=2))


test_the_advice = advice(
    "numba/nditer_order__transposed_view", ("np.nditer(m)", "np.nditer(np.asfortranarray(m))")
)
