"""Strings in compiled code, against the interpreter."""

import enum
from collections import namedtuple
from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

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


def test_repr_escapes():
    texts = ["", "plain é", "it's", "'\"", "\\\t\n\r", "\0\x7f\xa0", "\u2028一", "\U000e0001😀"]
    same(lambda text: repr(text), *zip(texts))


def test_a_made_string_is_found_as_a_key():
    def kernel(text, wide):
        made = (wide + text).replace(wide, "")
        return {text: 1}.get(made, 0), hash(made) == hash(text), made.isascii()

    same(kernel, *product(["", "a", "é", "a一", "😀"], ["→", "🙂"]))


class Tree(str, enum.Enum):
    OAK = "oak"


def test_an_array_of_strings_is_compared_item_by_item():
    names = np.array([["elm", "oak"], ["", "elms"]])
    same(lambda a, name: (a == name, name != a), *product([names, names[:0], np.array("elm")], ["elm", ""]))


def test_a_dtype_and_an_enum_are_compared_by_name():
    def kernel(a, name):
        return a.dtype == "f8", a.dtype != "int32", a.dtype == name, a.dtype == "elm", name == Tree.OAK

    same(kernel, *product([np.ones(1), np.ones(1, np.int32)], ["float64", "<i4", "oak"]))


def test_a_number_is_still_unequal_to_a_string():
    same(lambda number, text: (number == text, number != text), (1, "1"))


def test_values_are_shown_as_python_shows_them():
    def kernel(x):
        maybe = x if x > 0 else None
        return str(x), repr(x * 1j), f"{(1, x, 'a')} {[x, 2.0]} {None} {maybe} {x > 1}"

    same(kernel, (2.5,), (-1e300,), (float("nan"),), (0.1 + 0.2,))
    same(lambda x: str(x), (np.float32(0.1),), (np.complex64(0.1 + 0.2j),))


def test_floats_are_shown_from_several_threads():
    def kernel(v):
        lengths = np.zeros(len(v), np.int64)
        for i in numba.prange(len(v)):
            lengths[i] = len(str(v[i]))
        return lengths

    same(kernel, (np.arange(500) / 7,), parallel=True)


def test_a_character_above_127_is_not_ascii():
    same(lambda code: (chr(code).isascii(), chr(code).upper(), chr(code).isalpha()), (97,), (233,), (0x4E00,))


def test_new_bytes_have_a_length_and_items():
    def kernel(a, b):
        joined = b"".join([a, b])
        return len(joined), joined[4], joined[-1], [each for each in joined]  # noqa: C416

    same(kernel, (b"oak", b"birch"))


def test_tests_of_one_character_are_booleans():
    def kernel(c):
        return c.isalpha() + 0, c.isalnum() + 0, c.isupper() + 0

    same(kernel, *"Aa1 é")


def test_a_separator_is_found_however_it_is_stored():
    def kernel(text, wide):
        sep = wide.replace("€", "")
        return text.partition(sep), text.rpartition(sep), text.rsplit(sep if wide else None)

    same(kernel, ("a, b, c", "€, "), ("a,,b", "€,"), ("a, b", "€→"), ("a→b", "😀€→"), ("aéb", "€é"))


class Colour(enum.Enum):
    RED = 1


Point = namedtuple("Point", "x y")


def test_members_of_enums_named_tuples_and_sets_are_shown_as_python_does():
    same(lambda c, x: (str(c), repr(c), f"{c} {(c, x)} {Point(1, x)} { {x} }"), (Colour.RED, 2.5))
