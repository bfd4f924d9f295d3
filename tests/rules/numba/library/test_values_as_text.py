import enum
from collections import namedtuple
from itertools import product
from math import inf, nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


class Colour(enum.Enum):
    RED = 1


Point = namedtuple("Point", "x y")


@pytest.fixture(autouse=True, scope="module")
def enabled():
    with kshim.configured(enable="values-as-text"):
        yield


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


def test_an_enum_of_bytes_is_left_alone():
    assert numba.njit(lambda: str(Tag.A))().startswith("<object type:")


def test_the_message_of_an_error():
    @numba.njit
    def fail(x):
        raise ValueError(str(x))

    with pytest.raises(ValueError, match="^2.5$"):
        fail(2.5)


test_the_advice = advice("numba/value_text__float", ('f"at {x}"', 'f"at {int(x)}.{int(x * 10) % 10}"'))
