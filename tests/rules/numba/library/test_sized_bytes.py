import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_new_bytes_have_a_length_and_items():
    def kernel(a, b):
        joined = b"".join([a, b])
        return len(joined), joined[4], joined[-1], [each for each in joined]  # noqa: C416

    same(kernel, (b"oak", b"birch"))


@right((np.array([b"oak", b"birch"]),))
def test_bytes_that_are_only_stored(names):
    names[0] = b"".join([names[1], names[0]])
    return names


test_the_advice = advice("numba/bytes_length__joined", ('b""', '""'), ('b"oak", b"birch"', '"oak", "birch"'))
