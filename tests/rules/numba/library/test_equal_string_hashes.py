from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


# Numba's `isascii` and `isalpha` give integers.
def test_a_made_string_is_found_as_a_key():
    def kernel(text, wide):
        made = (wide + text).replace(wide, "")
        return {text: 1}.get(made, 0), hash(made) == hash(text), made.isascii()

    same(kernel, *product(["", "a", "é", "a一", "😀"], ["→", "🙂"]), types=False)


def test_a_character_above_127_is_not_ascii():
    same(
        lambda code: (chr(code).isascii(), chr(code).upper(), chr(code).isalpha()),
        (97,),
        (233,),
        (0x4E00,),
        types=False,
    )


@right(("一", 0x4E00), ("é", 233), ("ab", 97))
def test_strings_that_are_stored_as_narrow_as_they_can_be(text, code):
    return hash(chr(code)) == hash(text), text.isascii(), chr(code)


@right(("abc", np.ones(4), 0), callers=False)
def test_a_later_error_holds_no_argument(word, weights, n):
    return word.isascii() + 1 // n + len(word) + weights[0]


@right(("abc", 3), ("a" * 4000, 5000))
def test_a_wide_string_that_meets_only_itself(word, turns):
    made, count = "→".join([word]), 0
    for _ in range(turns):
        count += made.__hash__() == hash(made)
    return count


def test_made_strings_on_either_side_of_the_room_on_the_stack():
    texts = ["a" * 4096, "a" * 4097, "一" * 2048, "一" * 2049]
    same(lambda text: hash("🙂".join([text])) == hash(text), *zip(texts))


test_the_advice = advice("numba/string_hash__joined_key", ('"→".join([word])', '"→".join([word])[:]'))
