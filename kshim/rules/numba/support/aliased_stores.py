"""The cures of `keep-aliased-stores`, for Numba's compiler or numba-cuda's copy of it."""

from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.hints import AliasMap, Blocks, CallTable, Code, Expr, Func, FuncIR, Stmt, TypeMap
from kshim.ir.numba import nodes
from kshim.rules.numba.support import untyped
from kshim.rules.wrapping import around, holding

_MAY_BE_CALLS = ("getattr", "getitem", "static_getitem", "binop", "unary")
_code: ContextVar[Callable[[], Any] | None] = ContextVar("code", default=None)
"""Gives the function from which dead code is being removed."""


def _target(statement: Stmt) -> str | None:
    """What a statement that Numba may remove writes to."""
    if isinstance(statement, nodes.Store):
        return str(statement.target.name)
    value = statement.value if isinstance(statement, nodes.Assign) else None
    return value.lhs.name if isinstance(value, nodes.Expr) and value.op == "inplace_binop" else None


def _complete(rule: str, code: Code, alias_map: dict[str, set[str]], arg_aliases: set[str]) -> None:
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.code import Liveness

    stores = [
        (s, t) for s in code.statements if (t := _target(s)) and t not in arg_aliases and code.holds_memory(t)
    ]
    if not stores:
        return
    aliases = Aliases(code)
    visible = aliases.visible_outside()
    reach = {name: aliases.reach(name) for name in code.definitions if code.holds_memory(name)}
    known = {target: {target, *alias_map.get(target, ())} for _, target in stores}
    added: dict[str, set[str] | None] = {}
    for target in known:
        sites = aliases.sites(target)
        sharing = (name for name, found in reach.items() if name != target and not found.isdisjoint(sites))
        if sites & visible:
            added[target] = None
        elif missed := {name for name in sharing if target not in alias_map.get(name, ())}:
            added[target] = missed

    live = Liveness(code.blocks).after if added else {}
    for statement, target in stores:
        if target in added and not known[target] & live[id(statement)]:
            others = added[target]
            if others is None or others & live[id(statement)]:
                journal.fired(rule, f"the store on line {statement.loc.line} is kept", at=statement.loc)
    more = defaultdict(set)
    for target, others in added.items():
        if others is None:
            arg_aliases.add(target)
        for name in others or ():
            more[name].add(target)
            more[target].add(name)
    # Numba shares one set among several names, so none is changed in place.
    alias_map.update({name: new.union(alias_map.get(name, ())) for name, new in more.items()})


def _code_of(func_ir: FuncIR, blocks: Blocks, typemap: TypeMap | None) -> Any:
    from kshim.ir.numba.reading import read_code

    return read_code(blocks, typemap) if typemap else untyped.code_of(func_ir, blocks)


def _remove_dead(
    blocks: Blocks,
    args: list[str],
    func_ir: FuncIR,
    typemap: TypeMap | None = None,
    alias_map: AliasMap | None = None,
    arg_aliases: Any = None,
    *,
    original: Func,
    rule: str,
    ir_utils: str,
) -> bool:
    # With aliases given, these blocks are a loop's body, and the function round it is known already.
    code = _code.get()
    if code is None or alias_map is None or arg_aliases is None:
        code = cache(partial(_code_of, func_ir, blocks, typemap))
    if alias_map is None or arg_aliases is None:
        find = import_module(ir_utils).find_potential_aliases
        alias_map, arg_aliases = find(blocks, args, typemap, func_ir)
        _complete(rule, code(), alias_map, arg_aliases)
    with holding(_code, code):
        return original(blocks, args, func_ir, typemap, alias_map, arg_aliases)


def _has_effects(code: Code, value: Expr) -> bool:
    """Whether an attribute, a subscript or an operator is a user's code that may write."""
    from kshim.ir.numba import calls

    if not any(code.holds_memory(var.name) and code.holds_objects(var.name) for var in value.list_vars()):
        return False
    own = (s for s in code.statements if isinstance(s, nodes.Assign) and s.value is value)
    call = next((calls.describe(code, statement) for statement in own), None)
    return bool(call and (call.writes or call.anywhere))


def _has_no_side_effect(
    rhs: Expr, lives: set[str], call_table: CallTable, *, original: Func, rule: str
) -> bool:
    pure, code = original(rhs, lives, call_table), _code.get()
    op = rhs.op if pure and isinstance(rhs, nodes.Expr) else None
    # The one ufunc that Numba lists as pure, with or without an output.
    if op == "call" and call_table[rhs.func.name] == ["log", np]:
        pure = len(rhs.args) + len(rhs.kws) <= 1 and rhs.vararg is None
    # A list that has become an array leaves its `append` behind, which must go.
    elif op in _MAY_BE_CALLS and code and (op != "getattr" or rhs.attr != "append"):
        pure = not _has_effects(code(), rhs)
    if op and not pure:
        journal.fired(rule, f"line {rhs.loc.line} is kept for what it writes", at=rhs.loc)
    return pure


def cures(rule: str, compiler: str) -> tuple[Patch, ...]:
    ir_utils = f"{compiler}.ir_utils"
    return (
        around(f"{ir_utils}:remove_dead", _remove_dead, rule=rule, ir_utils=ir_utils),
        around(f"{ir_utils}:has_no_side_effect", _has_no_side_effect, rule=rule),
        untyped.noting_arguments(compiler),
    )
