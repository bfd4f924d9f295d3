import enum
from collections import namedtuple
from itertools import product
from math import inf, nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


class Colour(enum.Enum):
    RED = 1


Point = namedtuple("Point", "x y")


def test_repr_escapes():
    texts = ["", "plain é", "it's", "'\"", "\\\t\n\r", "\0\x7f\xa0", "\u2028一", "\U000e0001😀🥲"]
    same(lambda text: repr(text), *zip(texts))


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


def test_members_of_enums_named_tuples_and_sets_are_shown_as_python_does():
    same(lambda c, x: (str(c), repr(c), f"{c} {(c, x)} {Point(1, x)} { {x} }"), (Colour.RED, 2.5))


@pytest.mark.parametrize("kind, word", [(np.float64, np.uint64), (np.float32, np.uint32)])
def test_a_float_has_its_shortest_text(kind, word):
    limits, rng = np.finfo(kind), np.random.default_rng(0)
    values = [
        *rng.integers(0, np.iinfo(word).max, 3000, word).view(kind),
        *np.ldexp(kind(1), np.arange(limits.minexp - limits.nmant, limits.maxexp)),
        *(kind(f"{digits}e{power}") for digits in ("1", "-1.25", "9.999999") for power in range(-7, 19)),
        *map(kind, (0.0, -0.0, inf, -inf, nan)),
    ]
    shown = numba.njit(fastmath=True)(lambda x: str(x))
    assert list(map(shown, values)) == list(map(str, values))


def test_a_flag_is_shown():
    access = enum.IntFlag("Access", "READ WRITE")
    same(lambda: (str(access.WRITE), repr(access.WRITE)), ())


def test_the_parts_of_a_complex_number():
    parts = [0.0, -0.0, 1.0, -2.5, 1e20, inf, nan]
    same(lambda z: str(z), *([complex(*pair)] for pair in product(parts, repeat=2)))


def test_no_text_needs_the_interpreter():
    def kernel(x):
        return len(repr("café\n")) + len(str((x, Colour.RED, None)))

    compiled = same(kernel, (0.5,), no_cfunc_wrapper=True)
    assert "gil_ensure" not in compiled.inspect_llvm(compiled.signatures[0])


@right(("café 🥲", 2.5), allocates="the text of the float is made, and was a constant")
def test_a_text_that_numba_gets_right_and_one_that_is_not_used(text, x):
    message = str(x)
    return repr(text) if x > 0 else message


def test_the_code_does_not_grow_with_an_enum_or_a_tuple():
    def branches(value):
        compiled = same(lambda x: str(x), (value,))
        return compiled.inspect_llvm(compiled.signatures[0]).count(" br ")

    small, large = (
        enum.Enum("Code", {f"M{i}": f"é一{i}" for i in range(n)})(f"é一{n - 1}") for n in (20, 200)
    )
    assert branches(large) < 1.5 * branches(small)
    assert branches((0.5, None) * 30) < 1.5 * branches((0.5, None) * 10)


class Tag(enum.Enum):
    A = b"a"


@numba.njit
def check(x):
    if x < 0:
        message = str(x) if x < -1 else "small"
        raise ValueError(message, str(x))


@numba.njit("none(unicode_type, unicode_type)")
def fail(first, second):
    raise ValueError(first, second)


@right((-1.5,), callers=False, allocates="the text is made before Numba's takes its place")
def test_a_message_that_is_caught_or_never_made(x):
    try:
        fail(str(x), second=repr(x))
    except Exception:
        x -= 1
    try:
        check(x)
    except Exception:
        return ""
    return str(Tag.A)


@pytest.mark.filterwarnings("error::kshim.KshimWarning")
def test_a_message_that_lasts_over_a_yield():
    @numba.njit
    def checked(x):
        message = str(x)
        yield x
        if x < 0:
            raise ValueError(message)

    assert list(checked(1.5)) == [1.5]


@right(([1], {2}), callers=False)
def test_a_reflected_container_draws_no_further_warning(items, members):
    return "" if items else str(items) + str(members)


test_the_advice = advice("numba/value_text__float", ('f"at {x}"', 'f"at {int(x)}.{int(x * 10) % 10}"'))
