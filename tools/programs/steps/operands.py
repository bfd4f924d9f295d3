"""Expressions for arrays and items, drawn from what earlier steps have offered."""

from __future__ import annotations

from tools.programs.inputs import Shape
from tools.programs.writer import Writer

VECTOR, TRIPLE, MATRIX, TABLE, CUBE, POINT = Shape

_VIEWS = {
    VECTOR: [
        *((VECTOR, view) for view in ("{}[::-1]", "{}[::-1]", "{}[:]", "np.asarray({})", "np.flip({})")),
        *((MATRIX, view) for view in ("{}[k]", "{}[:, 0]", "{}.T[1]", "{}[-1, ::-1]")),
        *((TABLE, view) for view in ("{}[:, 0]", "{}[:, k]", "{}.T[2]", "{}[..., 1]")),
        (CUBE, "{}[k, :, 2]"),
    ],
    TRIPLE: [(TABLE, "{}[k]"), (TABLE, "{}[0]"), (TABLE, "{}[-1, ::-1]"), (CUBE, "{}[0, k]")],
    MATRIX: [(MATRIX, view) for view in ("{}.T", "{}[::-1]", "{}[:, ::-1]", "{}.transpose()", "{}[:]")],
    TABLE: [(TABLE, "{}[::-1]"), (TABLE, "{}[:, ::-1]"), (CUBE, "{}[k]"), (CUBE, "{}[0]")],
    CUBE: [(CUBE, "{}[::-1]"), (CUBE, "{}[:, ::-1]"), (CUBE, "{}[..., ::-1]")],
    POINT: [(POINT, "np.asarray({})")],
}

# Within a group, the parts have one shape for an even `n`.
_PARTS = {
    VECTOR: [
        ("[1:]", "[:-1]", "[k:]", "[:n - k]"),
        ("[:n // 2]", "[n // 2:]", "[::2]", "[1::2]"),
        ("[2:]", "[1:-1]", "[:-2]"),
    ],
    TRIPLE: [("[1:]", "[:-1]", "[::2]")],
    MATRIX: [("[1:]", "[:-1]"), ("[:, 1:]", "[:, :-1]"), ("[1:, 1:]", "[:-1, :-1]", "[k:, :-1]")],
    TABLE: [("[1:]", "[:-1]"), ("[:, 1:]", "[:, :2]"), ("[k, 1:]", "[k, :-1]"), ("[1:, 0]", "[:-1, 0]")],
    CUBE: [("[:, 1:]", "[:, :-1]"), ("[0]", "[1]", "[k, ::-1]"), ("[..., 1:]", "[..., :2]")],
}


def shape(w: Writer) -> Shape:
    """Mostly one that a step has added an array of."""
    given = {VECTOR: 2, TRIPLE: 0}
    added = [x for x in Shape if len(w.draft.arrays[x]) > given.get(x, 1) and x is not POINT]
    if added and w.chance(0.8):
        return w.pick(*added)
    return w.weighted({VECTOR: 10, MATRIX: 3, TABLE: 3, CUBE: 1, TRIPLE: 1})


def view(w: Writer, of: Shape) -> str:
    whole, form = w.pick(*_VIEWS[of])
    return form.format(w.recent(w.draft.arrays[whole]))


def array(w: Writer, of: Shape = VECTOR) -> str:
    known = w.draft.arrays[of]
    return w.recent(known) if known and w.chance(0.8) else view(w, of)


def named(w: Writer, of: Shape = VECTOR) -> str:
    """A variable, which this may define."""
    found = array(w, of)
    return found if found.isidentifier() else w.bind("v", found)


def related(w: Writer, of: Shape, x: str) -> str:
    """Often an array that overlaps `x`."""
    if of is not POINT and w.chance(0.35):
        return w.pick(x, f"{x}[::-1]", f"{x}.T" if of is MATRIX else f"{x}[::-1]")
    return array(w, of)


def parts(w: Writer, of: Shape, count: int) -> list[str]:
    """Arrays of one shape that often overlap. The first can be assigned to."""
    group = w.pick(("[:]", ""), *_PARTS[of])
    x = array(w, of)
    return [x + w.pick(*filter(None, group))] + [related(w, of, x) + w.pick(*group) for _ in range(count - 1)]


def operator(w: Writer) -> str:
    add, subtract, multiply = w.element.operators
    return w.pick(add, add, add, subtract, subtract, multiply)


def constant(w: Writer) -> str:
    return w.element.constant(w.pick(0, 1) if w.element.name == "bool_" else w.pick(2, 3, 5))


def position(w: Writer, of: Shape) -> str:
    return ", ".join(w.pick("0", "k", "-1") for _ in of.lengths(1)) or "()"


def item(w: Writer) -> str:
    """A value of the element type. Computing it changes nothing."""
    of = shape(w)
    x = array(w, of)
    return w.pick(constant(w), f"{x}[{position(w, of)}]", "s" if w.element.is_double else constant(w))


def any_item(w: Writer) -> str:
    return w.recent(w.draft.effects)[0] if w.draft.effects and w.chance(0.5) else item(w)


def expression(w: Writer, x: str, y: str) -> str:
    """A new array from two of one shape."""
    op, times = operator(w), list(w.element.operators)[-1]
    return w.pick(
        f"{x} {times} {w.element.constant(2)}",
        f"{x} {op} {y}",
        f"({x} {op} {y}) {operator(w)} {any_item(w)}",
        f"{w.element.operators[op]}({x}, {y})",
    )


def condition(w: Writer, x: str) -> str:
    """For an array or an item, as it is stored: Numba would compare the steps of an expression unwrapped."""
    return f"{x}.real > 1" if w.element.is_complex else f"{x} > {w.element.constant(0)}"
