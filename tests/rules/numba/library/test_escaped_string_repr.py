import pytest

pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_repr_escapes():
    texts = ["", "plain é", "it's", "'\"", "\\\t\n\r", "\0\x7f\xa0", "\u2028一", "\U000e0001😀🥲"]
    same(lambda text: repr(text), *zip(texts))


@right(("café 🥲",), ("",))
def test_a_text_with_nothing_to_escape(text):
    return repr(text)


test_the_advice = advice("numba/string_repr__two_lines", ("repr(text)", r'repr(text.replace("\n", "\\n"))'))
