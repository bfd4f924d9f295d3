"""The arguments that a view is cut from."""

from typing import Any

from numba.core import types

from kshim.ir.hints import Stmt, Type
from kshim.ir.numba import calls, kinds, nodes
from kshim.ir.numba.code import Code, index_of
from kshim.ir.numba.intrinsics import EFFECTS

Root = tuple[int, ...]
"""An array among the arguments: the argument's position, and then its position in each tuple round it."""

_STEPS = ("cast", "getiter", "iternext", "pair_first", "exhaust_iter")
_VIEWS = ("reshape", "ravel", "transpose")


class _Unknown(Exception):
    pass


def roots(code: Code, name: str) -> set[Root] | None:
    """Arrays that hold every item of the variable, whatever path was taken. None if that is not known."""
    found: set[Root] = set()
    seen, waiting = set(), [(name, ())]
    try:
        while waiting:
            if (step := waiting.pop()) not in seen:
                seen.add(step)
                if step[0] not in code.definitions or len(step[1]) > len(code.statements):
                    raise _Unknown
                for statement in code.definitions[step[0]]:
                    if isinstance(statement.value, nodes.Arg):
                        found |= _arrays_at(
                            code.typemap[f"arg.{statement.value.name}"], (statement.value.index,), step[1]
                        )
                    else:
                        waiting += _sources(code, statement, step[1])
    except _Unknown:
        return None
    return found


def _arrays_at(kind: Type, root: Root, path: tuple[Any, ...]) -> set[Root]:
    """`path` has the positions that are still to be taken from tuples; None stands for any."""
    if kinds.is_a(kind, types.Array):
        return {root}
    if not kinds.is_a(kind, types.BaseTuple):
        raise _Unknown
    positions = [path[0]] if path and path[0] is not None else range(len(kind))
    return {found for at in positions for found in _arrays_at(kind[at], (*root, at), path[1:])}


def _sources(code: Code, statement: Stmt, path: tuple[Any, ...]) -> list[Any]:
    value = statement.value
    if isinstance(value, nodes.Var):
        return [(value.name, path)]
    op = value.op if isinstance(value, nodes.Expr) else None
    if op == "build_tuple":
        items = [value.items[path[0]]] if path and path[0] is not None else value.items
        return [(item.name, path[1:]) for item in items if code.holds_memory(item.name)]
    if op == "inplace_binop" and code.is_array(value.lhs.name):
        return [(value.lhs.name, ())]
    call = calls.describe(code, statement)
    if call:
        is_view = getattr(call.function, "__name__", "") in _VIEWS or call.function in EFFECTS
        if call.known and (is_view or call.function is enumerate):
            return [(call.operands[0], ())]
    elif op in ("getitem", "static_getitem", "getattr"):
        kind = code.type(value.value.name)
        if kinds.is_a(kind, types.BaseTuple):
            position = kind.fields.index(value.attr) if op == "getattr" else value.index
            if kinds.is_a(code.type(statement.target.name), types.Array) or isinstance(position, int):
                return [
                    (value.value.name, (position % len(kind) if isinstance(position, int) else None, *path))
                ]
        elif kinds.is_a(kind, types.Array) and not (
            op != "getattr" and index_of(value) and code.selects_copy(value)
        ):
            return [(value.value.name, ())]
    elif op in _STEPS:
        # A tuple keeps its order when it is unpacked, but an iterator may give any of its items.
        return [(value.value.name, path if op in ("cast", "exhaust_iter") else ())]
    raise _Unknown
