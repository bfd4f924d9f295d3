import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = [
    pytest.mark.host("numba"),
    pytest.mark.skipif(numba.version_info.short < (0, 62), reason="Numba lacks the parameter"),
]


def test_an_offset_is_in_bytes():
    calls = [
        [buffer, count, offset]
        for buffer in (bytes(range(16)), np.arange(8, dtype=np.int16))
        for count, offset in ((-1, 0), (-1, 4), (-1, 16), (1, 1), (3, 4))
    ]
    compiled = same(lambda buffer, count, offset: np.frombuffer(buffer, np.int32, count, offset), *calls)
    for count, offset in ((-1, -4), (-1, 20), (-1, 1), (4, 4)):
        with pytest.raises(ValueError, match="buffer"):
            compiled(bytes(16), count, offset)


@right((np.arange(16, dtype=np.uint8), 0), (bytes(range(16)), 0))
def test_an_offset_of_zero(buffer, offset):
    return np.frombuffer(buffer, np.int32, -1, offset), np.frombuffer(buffer, np.float64, 1, offset)


test_the_advice = advice(
    "numba/frombuffer_offset__after_header", ("packet, np.int32, offset=4", "packet[4:], np.int32")
)
