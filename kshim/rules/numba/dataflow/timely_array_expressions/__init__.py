"""An array expression reads its operands before a later call in it changes them.

Trigger: Numba merges array operations into one loop at the place of the last, and something in between,
usually a call, may write an array that an earlier one reads.

Before::

    t = bump(b)                # written as: a * 2.0 + bump(b)
    result = a * 2.0 + t

After::

    s = a.copy() if overlap(a, b) else a
    t = bump(b)
    result = s * 2.0 + t

That gives Python's order, and the expression is still one loop with the same rounding. Where it is not known
what a call writes, the operands are copied with no test. A jitted helper that only reads costs nothing.

To avoid it: Make the call that changes an operand in a statement of its own, after copying what must be kept.
"""

from typing import Any

from numba.core import ir

from kshim.ir import hints
from kshim.ir.hints import Aliases, Block, Expr, Func, FuncIR, Rewriter, Scope, State, Stmt, TypeMap, Var
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "timely-array-expressions"
GROUP = "miscompilation"
PRESERVED = "kshim_preserved"
"""The name of a variable that holds an operand or its copy."""
_state = Note[State]("state")
_aliases = Note[Aliases]("operand_aliases")


def _gaps(matches: dict[str, Stmt], block: Block) -> dict[str, list[Any]]:
    """For each operation that Numba will put off, the other statements that will run before it."""
    place = {id(statement): position for position, statement in enumerate(block.body)}
    merged = set(map(id, matches.values()))
    runs_at = {name: place[id(statement)] for name, statement in matches.items()}
    for name, parent in reversed(matches.items()):
        runs_at |= {
            var.name: runs_at[name] for var in parent.value.list_vars() if var.is_temp and var.name in matches
        }
    gaps = {name: block.body[place[id(matches[name])] + 1 : last] for name, last in runs_at.items()}
    return {
        name: [s for s in gap if id(s) not in merged and not _only_names(s)] for name, gap in gaps.items()
    }


def _only_names(statement: Stmt) -> bool:
    """A quick look, so that most expressions need no analysis."""
    simple = ir.Const | ir.Global | ir.FreeVar | ir.Var
    return (
        isinstance(statement, ir.Assign) and statement.target.is_temp and isinstance(statement.value, simple)
    )


def _init(self: Rewriter, state: State, *args: object, original: Func, **kwargs: object) -> None:
    original(self, state, *args, **kwargs)
    _state[self] = state


def _match(
    self: Rewriter, func_ir: FuncIR, block: Block, typemap: TypeMap, calltypes: Any, *, original: Func
) -> bool:
    matched = original(self, func_ir, block, typemap, calltypes)
    gaps = _gaps(self.array_assigns, block) if matched and len(self.array_assigns) > 1 else {}
    if any(gaps.values()):
        from kshim.rules.numba.dataflow.timely_array_expressions import operands

        # Merging expressions changes no alias, so one analysis serves all blocks.
        aliases = _aliases.ensure(self, lambda: operands.analyse(_state[self]))
        operands.preserve(_state[self], aliases, block, self.array_assigns, gaps)
    return matched


def _analyze_op_call(
    self: hints.Analysis, scope: Scope, equiv_set: hints.EquivSet, expr: Expr, lhs: Var, *, original: Func
) -> object:
    """Under `parallel=True`, Numba must know that an operand and its copy have one shape."""
    if PRESERVED in lhs.name:
        return self.AnalyzeResult(shape=expr.args[0])
    return original(self, scope, equiv_set, expr, lhs)


_REWRITE = "numba.np.ufunc.array_exprs:RewriteArrayExprs"
CURES = (
    around(f"{_REWRITE}.__init__", _init),
    around(f"{_REWRITE}.match", _match),
    around("numba.parfors.array_analysis:ArrayAnalysis._analyze_op_call", _analyze_op_call),
)
