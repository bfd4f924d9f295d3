"""Loops over `prange`. Each body says what it touches, and is kept for the inputs on which it has no race."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tools.programs.races import race_free
from tools.programs.steps import arrays
from tools.programs.steps import operands as o
from tools.programs.steps.operands import CUBE, MATRIX, TABLE, TRIPLE, VECTOR
from tools.programs.writer import Unfit, Writer, block


@dataclass(frozen=True)
class Body:
    text: str
    writes: Sequence[str] = ()
    reads: Sequence[str] = ()
    result: str = ""
    """The variable that the loop reduces to."""


def _own(*wholes: str) -> list[str]:
    """The item or row of each that belongs to an iteration."""
    return [f"{x}[i, ...]" for x in wholes]


def each_item(w: Writer) -> Body:
    x, y, op = o.array(w), o.array(w), o.operator(w)
    value = "i + 1.0" if w.element.is_double else o.constant(w)
    return w.pick(
        Body(f"{x}[i] = {value}", _own(x)),
        Body(f"put({x}, i, {o.constant(w)})", _own(x)),
        Body(f"{x}[i] {op}= {y}[i]", _own(x), _own(y)),
        Body(f"{x}[i] = {y}[i] {op} {o.constant(w)}", _own(x), _own(y)),
        Body(f"old = {y}[i]\n{x}[i] = {value}\n{x}[i] {op}= {y}[i] {op} old", _own(x), _own(y)),
        Body(block(f"if {o.condition(w, f'{y}[i]')}", f"{x}[i] = {value}"), _own(x), _own(y)),
    )


def other_items(w: Writer) -> Body:
    x, y, op = o.array(w), o.array(w), o.operator(w)
    return w.pick(
        Body(f"{x}[i] = {y}[n - 1 - i]", _own(x), [f"{y}[n - 1 - i, ...]"]),
        Body(f"{x}[i] {op}= {y}[0]", _own(x), [f"{y}[:1]"]),
        Body(block(f"for e in {y}", f"{x}[i] {op}= e"), _own(x), [y]),
    )


def each_row(w: Writer) -> Body:
    of, row = w.pick((TABLE, TRIPLE), (TABLE, TRIPLE), (MATRIX, VECTOR))
    x, y, v, other, op = o.array(w, of), o.array(w, of), o.array(w), o.array(w, row), o.operator(w)
    cube = o.array(w, CUBE)
    summed = f"{x}[i].sum()" if w.element.is_double else f"{w.element.dtype}({x}[i].sum())"
    return w.pick(
        Body(f"{x}[i] {op}= {y}[i]", _own(x), _own(y)),
        Body(f"row = {x}[i]\nrow {op}= row[::-1]", _own(x)),
        Body(f"{x}[i, :] = {other} {op} {v}[i]", _own(x), [other, *_own(v)]),
        Body(f"{v}[i] = {summed}", _own(v), _own(x)),
        Body(block("for j in prange(2)", f"{x}[i, j] {op}= {v}[i]"), [f"{x}[i, :2]"], _own(v)),
        Body(f"{cube}[:, i] {op}= {cube}[0, i]", [f"{cube}[:, i]"]),
    )


def scratch(w: Writer) -> Body:
    """Arrays that each iteration allocates for itself."""
    x, y, op, dtype = o.array(w), o.array(w), o.operator(w), w.element.dtype
    turn = [
        f"new = np.empty(2, {dtype})",
        f"new[0] = prior[1] {op} {y}[i]",
        "new[1] = prior[0]",
        "prior = new",
    ]
    carried = [f"prior = np.ones(2, {dtype})", block("for _ in range(3)", *turn), f"{x}[i] = prior[1]"]
    summed = [f"work = np.zeros(2, {dtype})", f"work[k] {op}= {y}[i]", f"{x}[i] = work[1]"]
    return Body("\n".join(w.pick(carried, summed)), _own(x), _own(y))


def to_scalar(w: Writer) -> Body:
    x, y = o.array(w), o.array(w)
    total, value = w.bind("total", w.pick("0.0", "1.0", "s")), w.element.as_float(f"{y}[i]")
    test = o.condition(w, f"{y}[i]")
    return w.pick(
        Body(f"{total} {w.pick('+', '+', '-')}= {value}", result=total),
        Body(f"{total} = {w.pick('max', 'min')}({total}, {value})", result=total),
        Body(block(f"if {test}", w.pick(f"{total} += 1.0", f"{total} *= 2.0")), result=total),
        Body(f"{x}[i] = {o.constant(w)}\n{total} += {value}", _own(x), _own(y), total),
    )


def to_array(w: Writer) -> Body:
    if w.element.name == "bool_":
        raise Unfit  # Numba reduces arrays with arithmetic only
    of, row = w.pick((TABLE, TRIPLE), (TABLE, TRIPLE), (MATRIX, VECTOR))
    rows = (row.value, f"{o.array(w, of)}[i]")
    shape, value = w.pick(*[rows] * 5, ("(2, 3)", f"{o.array(w, CUBE)}[:, i]"))
    total = w.bind("total", f"np.{w.pick('zeros', 'ones')}({shape}, {w.element.dtype})")
    return Body(f"{total} {w.pick('+', '+', '+', '-')}= {value}", result=total)


_WRITING = {each_item: 8, other_items: 2, each_row: 3, scratch: 1}


def _loops(w: Writer, kinds: Sequence[dict[Callable[[Writer], Body], int]]) -> None:
    """All that the loops need is set up before the first, so that Numba may fuse them."""
    if len(kinds) > 1 and w.chance(0.3):
        # One loop may then write a column of the table that the next reads by rows.
        w.offer(VECTOR, w.bind("v", f"{o.array(w, TABLE)}[:, 0]"))
    bodies = []
    for weights in kinds:
        write = w.weighted(weights)
        w.note(write)
        bodies.append(write(w))
    indices = w.pick("n", "n", "n", "1, n", f"len({o.array(w)})")
    first = len(w.draft.lines)
    for body in bodies:
        if w.parallel:
            w.require(lambda scope, body=body: race_free(scope, indices, body.writes, body.reads))
        w.add(block(f"for i in prange({indices})", body.text))
        if w.chance(0.15):
            w.add(w.pick(arrays.read_item, arrays.write_item)(w))
    if w.chance(0.15):
        w.draft.lines[first:] = [block("for _ in range(k + 1)", *w.draft.lines[first:])]
    for body in bodies:
        if body.result:
            w.keep(body.result)


def one_loop(w: Writer) -> None:
    _loops(w, [_WRITING | {to_scalar: 4, to_array: 2}])


def two_loops(w: Writer) -> None:
    _loops(w, [_WRITING, _WRITING])


def loop_then_reduction(w: Writer) -> None:
    _loops(w, [_WRITING, {to_scalar: 1, to_array: 1}])
