"""A store through a view is not dropped as dead.

Trigger: Numba removes dead code (under ``parallel=True``, or in any function that holds a comprehension or
an inner function), and the target of a store may be memory that is used later or that the caller can see.
Numba knows only a few ways to make a view: not iteration, containers, helpers, `asarray` or closures.

Before::

    for row in m:
        pass                   # was: row[j] = x

After::

    for row in m:
        row[j] = x

The rule only adds to what Numba knows of aliases. Stores to arrays that nothing else reaches still go.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import ir, ir_utils

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.attempts import attempt

RULE = "keep-aliased-stores"


def _target(statement: Any) -> str | None:
    """What a statement that Numba may remove writes to."""
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        return str(statement.target.name)
    value = statement.value if isinstance(statement, ir.Assign) else None
    return value.lhs.name if isinstance(value, ir.Expr) and value.op == "inplace_binop" else None


def _complete(blocks: Any, typemap: Any, alias_map: dict[str, set[str]], arg_aliases: set[str]) -> None:
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.code import Code, Liveness

    code = Code(blocks, typemap)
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
        sharing = {name for name, found in reach.items() if found & sites and name != target}
        if sites & visible:
            added[target] = None
        elif missed := {name for name in sharing if target not in alias_map.get(name, ())}:
            added[target] = missed

    live = Liveness(blocks).after if added else {}
    for statement, target in stores:
        if target in added and not known[target] & live[id(statement)]:
            others = added[target]
            if others is None or others & live[id(statement)]:
                journal.fired(RULE, f"the store on line {statement.loc.line} is kept")
    for target, others in added.items():
        if others is None:
            arg_aliases.add(target)
        for name in others or ():
            # Numba shares one set among several names, so none is changed in place.
            alias_map[name] = {*alias_map.get(name, ()), target}
            alias_map[target] = {*alias_map.get(target, ()), name}


def _wrap_removal(original: Callable[..., bool]) -> Callable[..., bool]:
    def remove_dead(
        blocks: Any,
        args: Any,
        func_ir: Any,
        typemap: Any = None,
        alias_map: Any = None,
        arg_aliases: Any = None,
    ) -> bool:
        if alias_map is None or arg_aliases is None:
            alias_map, arg_aliases = ir_utils.find_potential_aliases(blocks, args, typemap, func_ir)
            attempt(RULE, lambda: _complete(blocks, typemap, alias_map, arg_aliases))
        return original(blocks, args, func_ir, typemap, alias_map, arg_aliases)

    return remove_dead


def _wrap_purity(original: Callable[..., bool]) -> Callable[..., bool]:
    def has_no_side_effect(rhs: Any, lives: Any, call_table: Any) -> bool:
        pure = original(rhs, lives, call_table)
        # The one ufunc that Numba lists as pure, with or without an output.
        is_call = pure and isinstance(rhs, ir.Expr) and rhs.op == "call"
        if is_call and call_table[rhs.func.name] == ["log", np] and len(rhs.args) + len(rhs.kws) > 1:
            journal.fired(RULE, f"the call on line {rhs.loc.line} is kept for its output")
            return False
        return pure

    return has_no_side_effect


CURES = (
    Patch(
        "numba.core.ir_utils:remove_dead",
        ("blocks", "args", "func_ir", "typemap", "alias_map", "arg_aliases"),
        _wrap_removal,
    ),
    Patch("numba.core.ir_utils:has_no_side_effect", ("rhs", "lives", "call_table"), _wrap_purity),
)
