from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


TEXTS = ["", "a", "aaa", " a b\tc ", ",a,,b,,", "一,,二\x1c三"]


LIMITS = [-3, -1, 0, 1, 2, 9]


def test_splitting_at_spaces_keeps_the_rest():
    same(lambda text, limit: text.split(maxsplit=limit), *product(TEXTS, LIMITS))


def test_splitting_at_a_separator_from_either_end():
    def kernel(text, mark, limit):
        return text.split(mark, limit), text.rsplit(mark, limit), text.rsplit(sep=mark)

    same(kernel, *product(TEXTS, [",", "a", ",,", "二"], LIMITS))


def test_an_empty_separator_is_still_refused():
    with pytest.raises(ValueError, match="empty separator"):
        numba.njit(lambda text: text.rsplit(""))("ab")


def test_replacing():
    same(
        lambda text, old, limit: text.replace(old, "xy", limit),
        *product(TEXTS, ["", "a"], [*LIMITS, np.uint64(2)]),
    )


def test_a_separator_is_found_however_it_is_stored():
    def kernel(text, wide):
        sep = wide.replace("€", "")
        return text.partition(sep), text.rpartition(sep), text.rsplit(sep if wide else None)

    same(kernel, ("a, b, c", "€, "), ("a,,b", "€,"), ("a, b", "€→"), ("a→b", "😀€→"), ("aéb", "€é"))


def test_a_cured_function_is_cached_even_without_the_optimiser(python, tmp_path):
    (tmp_path / "stored.py").write_text(
        "import kshim, numba\n"
        "words = numba.njit(cache=True)(lambda line: len(line.split(None, 1)))\n"
        "print(words('a b c'), len(words.stats.cache_hits))\n"
    )
    assert [python(["stored.py"], NUMBA_OPT="0").stdout for _ in range(2)] == ["2 0\n", "2 1\n"]


@right(("a, b→c", ", "), ("ab", "→"))
def test_pieces_that_numba_finds(text, mark):
    return text.partition(mark)


@right((" a b ", 5), callers=False)
def test_a_limit_that_is_not_reached(text, limit):
    return text.split(None, limit)


test_the_advice = advice("numba/string_split__key_and_value", ("split(None, 1)", 'partition(" ")[::2]'))
