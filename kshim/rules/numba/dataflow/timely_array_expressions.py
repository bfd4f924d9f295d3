"""Part of an array expression is not put off past a statement that changes its operands.

Trigger: Numba merges array operations into one loop at the place of the last, and something in between,
usually a call, may write an array that an earlier one reads.

Before::

    t = bump(a)                # written as: a * 2.0 + bump(a)
    result = a * 2.0 + t

After::

    s = a * 2.0
    result = s + bump(a)

That is Python's order. A jitted helper that only reads its arguments does not split the expression.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core import ir

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.attempts import attempt

RULE = "timely-array-expressions"
_HARMLESS = ("getattr", "getitem", "static_getitem", "build_tuple", "binop", "unary")


def _may_write(statement: Any) -> bool:
    if not isinstance(statement, ir.Assign):
        return True
    harmless = not isinstance(statement.value, ir.Expr) or statement.value.op in _HARMLESS
    return not (harmless and statement.target.is_temp)


def _held_back(matches: dict[str, Any], func_ir: Any, block: Any, typemap: Any) -> set[str]:
    """The operations to leave for Numba's next round, in which they become a loop of their own."""
    place = {id(statement): position for position, statement in enumerate(block.body)}
    merged = set(map(id, matches.values()))
    trees: dict[str, set[str]] = {}
    held: set[str] = set()
    code = cache(lambda: _code(func_ir, typemap))
    for name, parent in matches.items():
        trees[name] = {name}
        for child in (var.name for var in parent.value.list_vars() if var.is_temp and var.name in trees):
            gap = block.body[place[id(matches[child])] + 1 : place[id(parent)]]
            gap = [statement for statement in gap if id(statement) not in merged and _may_write(statement)]
            leaves = {var.name for part in trees[child] for var in matches[part].value.list_vars()} - trees[
                child
            ]
            if gap and _changes(gap, leaves, code()):
                journal.fired(RULE, f"the operation on line {matches[child].loc.line} runs in its turn")
                held |= trees[child]
            else:
                trees[name] |= trees[child]
    return held


def _code(func_ir: Any, typemap: Any) -> Any:
    from kshim.ir.numba.code import Code

    return Code(func_ir.blocks, typemap)


def _changes(statements: list[Any], names: set[str], code: Any) -> bool:
    from kshim.ir.numba import effects
    from kshim.ir.numba.aliasing import Aliases

    if any(isinstance(s, ir.Assign) and s.target.name in names for s in statements):
        return True
    writes = [touch for touch in effects.touches(code, statements) if touch.write]
    reads = [effects.Touch(name) for name in names if code.holds_memory(name)]
    return bool(writes and effects.conflict(Aliases(code), writes, reads))


def _wrap(original: Callable[..., bool]) -> Callable[..., bool]:
    def match(self: Any, func_ir: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        matched = original(self, func_ir, block, typemap, calltypes)
        if matched and len(self.array_assigns) > 1:
            for name in attempt(RULE, lambda: _held_back(self.array_assigns, func_ir, block, typemap)) or ():
                del self.array_assigns[name]
        return matched

    return match


CURES = (
    Patch(
        "numba.np.ufunc.array_exprs:RewriteArrayExprs.match",
        ("self", "func_ir", "block", "typemap", "calltypes"),
        _wrap,
    ),
)
