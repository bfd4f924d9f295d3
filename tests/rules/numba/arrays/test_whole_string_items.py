import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, prange

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_strings_keep_every_character_and_lose_their_padding():
    names = np.array(["\u0100", "a\U00010000", "", "a\0b", "full"])
    function = numba.njit(lambda names, at: names[at])
    assert [function(names, at) for at in range(len(names))] == names.tolist()


NAMES = np.array(["a\0b", "", "caf\u00e9"])


@right.script
def test_strings_with_padding():
    @njit(parallel=True)
    def copied(names):
        out = np.empty_like(names)
        for i in prange(len(names)):
            out[i] = item(names, i)
        return out

    item = njit(lambda names, at: names[at])
    return lambda: ([item(NAMES, at) for at in range(3)], copied(NAMES))


test_the_advice = advice(
    "numba/string_item__chinese_numeral", ("names[0]", "names[:1]"), ('"other"]))', '"other"]))[0]')
)
