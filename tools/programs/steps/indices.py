"""Masks, arrays of indices, and tuples as indices."""

from __future__ import annotations

from tools.programs.steps import operands as o
from tools.programs.steps.operands import MATRIX, TABLE
from tools.programs.writer import Writer


def mask(w: Writer) -> None:
    chosen, x, y = w.bind("mask", o.condition(w, o.array(w))), o.array(w), o.array(w)
    if w.chance(0.4):
        kept = w.bind("kept", f"{y}[{chosen}]")
        w.add(w.pick(f"{y}[:] = {o.constant(w)}", f"{kept} {o.operator(w)}= {o.any_item(w)}"))
        w.add(f"{x}[{chosen}] = {kept}")
    else:
        w.add(f"{x}[{chosen}] = {w.pick(o.item(w), f'{y}[{chosen}]')}")


def _links(w: Writer) -> str:
    """A table of `n` rows of two indices. Each column is a permutation, so no store hits an item twice."""
    return w.parameter("links", "(np.arange({n})[:, None] + np.array([1, 3])) % max({n}, 1)")


def index_array(w: Writer) -> None:
    order = f"{_links(w)}[:, {w.pick(0, 'k')}]"
    x, whole = o.array(w), o.array(w, w.pick(MATRIX, TABLE))
    y = o.related(w, o.VECTOR, x)
    forms = [f"{x}[{order}] = {y}", f"{x}[:] = {y}[{order}]", f"{whole}[{order}, 1] = {y}"]
    w.add(w.pick(*forms, f"{x}[{order}] {o.operator(w)}= {y}"))


def index_in_target(w: Writer) -> None:
    links = _links(w)
    column = f"{links}[:, 0]"
    w.add(
        w.pick(
            f"{links}[{column}, 0] = -1",
            f"{links}[{column}, k - 1] = 0",
            f"{column}[{column}] = 0",
            f"{links}[{column}] = 1",
        )
    )


def tuple_index(w: Writer) -> None:
    x = o.array(w, w.pick(MATRIX, TABLE))
    target, source = w.pick(
        ("(k, 0)", "(0, k)"),
        ("(slice(1, None), k)", "(slice(None, -1), 1)"),
        ("(slice(None), 0)", "(slice(None, None, -1), 0)"),
    )
    w.add(f"{x}[{w.bind('at', target)}] {w.pick('', o.operator(w))}= {x}[{source}]")
