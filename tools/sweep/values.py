"""The operands of a call. A variable's name says what it ranges over.

| Name | Operand |
| --- | --- |
| `u`, `v`, `w` | vectors |
| `m`, `n` | matrices |
| `t` | arrays of three dimensions |
| `x`, `y`, `z` | scalars |
| `up`, `square` | sorted vectors, and well-conditioned symmetric matrices |
| `every`, `other` | two vectors that together hold each pair of scalars |
| the keys of `FIXED` | values whose type is the same in every variant |
"""

import random
from collections.abc import Iterator, Sequence
from itertools import product
from math import inf, nan, prod
from typing import Any

import numpy as np

VARIANTS = (
    *("float64", "uint8", "complex128", "bool", "int64", "float64/F"),
    *("int64+float64", "float64/A", "float32", "int8"),
    *("float64/R", "m8[s]", "M8[D]", "m8[s]+m8[ms]"),
)
"""An item type, with a layout after `/`, or after `+` the item type of all operands but the first.

Layout `A` has gaps between its items, and `R` runs backwards through memory.
"""

FIXED: dict[str, list[Any]] = {
    "k": [1, 0, -1, 2, -2, 3, 7],
    "j": [2, 0, 1, -1, 5],
    "count": [3, 0, 1, 2, 5],
    "axis": [0, 1, -1, -2],
    "flag": [False, True],
    "q": [0.5, 0.0, 1.0, 0.25, 0.9],
    "real": [2.5, 0.0, -1.5, 1.0, 300.0, nan, inf],
    "text": [
        "",
        "a",
        "aaa",
        " a b  c ",
        "aXa,b,,",
        "ab\ncd\r\n",
        "ßǅİ",
        "-12",
        "a\tb",
        "一二\x1c",
        "it's \\",
    ],
    "part": ["a", "", "aa", " ", ",", "一"],
    "picks": [np.array(items, np.intp) for items in ([0], [2, 0, 1], [-1, 1], [1, 1, 2], [])],
    "mask": [np.array(items, bool) for items in ([1, 0, 1], [0, 0, 0], [1], [1, 0, 1, 1, 0, 0])],
    "masks": [np.array(items, bool) for items in ([[1, 0, 1], [0, 0, 1]], [[1], [0]], [[1, 0, 0]])],
}
_SHAPES = {
    **dict.fromkeys(("u", "v", "w", "up"), [(3,), (6,), (1,), (0,), (2,), (3,), (21,)]),
    **dict.fromkeys("mn", [(2, 3), (3, 3), (2, 1), (1, 3), (3, 2), (1, 1), (0, 3), (2, 0), (5, 2)]),
    "t": [(2, 3, 2), (2, 2, 2), (1, 2, 3), (2, 0, 3)],
}
NAMES = {*FIXED, *_SHAPES, "x", "y", "z", "square", "every", "other"}
_ORDINARY = {
    "f": [4.0, -1.5, 0.1, 2.5, 7.25, -3.0, 1.0, 0.0, 0.5, 100.0],
    "i": [4, -1, 0, 2, 7, -3, 1, 100, 15],
    "u": [4, 1, 0, 2, 7, 3, 200, 100, 15],
    "b": [True, False],
    "c": [4 + 1j, -1.5 + 0j, 2j, 2.5 - 3j, 1 + 1j, 1 - 2j, 0j, 1 + 0j],
    **{kind: [4, -1, 0, 2, 7, -3, 1, 1500, 4000] for kind in "mM"},
}
_EDGES = {"f": [nan, inf, -inf, -0.0], "c": [complex(nan, 0)], "m": ["NaT"], "M": ["NaT"]}


def has_layout(names: Sequence[str], layout: str) -> bool:
    """Whether any of these operands can have the layout."""
    return any(name in ("m", "n", "t", "square") or (layout in "AR" and name in _SHAPES) for name in names)


def operands(names: Sequence[str], variant: str, count: int) -> Iterator[list[Any]]:
    """So many lists of operands, the same ones on every run. The first half hold no NaN or infinity."""
    dtypes, _, layout = variant.partition("/")
    first, _, others = dtypes.partition("+")
    typed = [name for name in names if name not in FIXED]
    for trial in range(count):
        rng, is_edge = random.Random(trial), trial >= count // 2
        # Operands often need the same shape, so in every other trial they all take the same one.
        shared = rng.randrange(1000) if trial % 2 else None
        yield [
            rng.choice(FIXED[name])
            if name in FIXED
            else _laid_out(
                _operand(
                    name, np.dtype(first if name == typed[0] else others or first), rng, is_edge, shared
                ),
                layout,
            )
            for name in names
        ]


def _operand(name: str, dtype: np.dtype, rng: random.Random, is_edge: bool, shared: int | None) -> Any:
    pool = _ORDINARY[dtype.kind] + (_EDGES.get(dtype.kind, []) if is_edge else [])
    if name in ("every", "other"):
        return np.array([pair[name == "other"] for pair in product((pool * 14)[:14], repeat=2)], dtype)
    if name == "square":
        size = rng.choice([1, 2, 3])
        plain = int if dtype.kind in "mM" else dtype
        half = np.array(rng.choices(_ORDINARY[dtype.kind][:7], k=size * size), plain).reshape(size, size)
        return (half @ half.conj().T + np.eye(size)).astype(dtype)
    if name not in _SHAPES:
        return np.array(rng.choice(pool), dtype)[()]
    shapes = _SHAPES[name]
    shape = rng.choice(shapes) if shared is None else shapes[shared % len(shapes)]
    pool = [rng.choice(pool)] if rng.random() < 0.15 else pool
    array = np.array(rng.choices(pool, k=prod(shape)), dtype).reshape(shape)
    return np.sort(array) if name == "up" else array


def _laid_out(value: Any, layout: str) -> Any:
    if not layout or not np.ndim(value):
        return value
    if layout == "R":
        return np.flip(np.flip(value).copy())
    return np.asfortranarray(value) if layout == "F" else np.repeat(value, 2, axis=-1)[..., ::-2][..., ::-1]
