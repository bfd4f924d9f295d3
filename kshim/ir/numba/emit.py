"""Write new statements into a function that is already typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numba.core import types
from numba.core.typing import signature

from kshim.ir.hints import Block, Expr, Stmt, Type, Typed, Var
from kshim.ir.numba import nodes


@dataclass
class Emitter:
    """Collects statements in `body`, and enters their types in the function's maps."""

    typingctx: Any
    typemap: Any
    calltypes: Any
    near: Any
    """A variable whose scope and location the new statements take."""
    body: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, state: Typed, near: Var) -> "Emitter":
        return cls(state.typingctx, state.typemap, state.calltypes, near)

    @property
    def ir(self) -> Any:
        return nodes.module_for(self.near, "ir")

    def variable(self, typ: Type, name: str = "kshim") -> Var:
        unique = nodes.module_for(self.near, "ir_utils").mk_unique_var(f"${name}")
        self.typemap[unique] = typ
        return self.ir.Var(self.near.scope, unique, self.near.loc)

    def assign(self, value: Expr, typ: Type, name: str = "kshim") -> Var:
        target = self.variable(typ, name)
        self.body.append(self.ir.Assign(value, target, self.near.loc))
        return target

    def integer(self, value: Var | int) -> Var:
        """A variable for a size, which array analysis may give as a variable or a number."""
        if isinstance(value, nodes.Var):
            return value
        return self.assign(self.ir.Const(value, self.near.loc), types.intp)

    def binop(self, fn: Any, left: Var, right: Var | int, result: Type = types.intp) -> Var:
        """Arithmetic on sizes. Unlike a call, Numba can hoist it out of loops and drop it when dead."""
        expr = self.ir.Expr.binop(fn, self.integer(left), self.integer(right), self.near.loc)
        self.calltypes[expr] = signature(result, types.intp, types.intp)
        return self.assign(expr, result)

    def convert(self, variable: Var, kind: Type) -> Var:
        """A call, because the body of a parallel loop is typed again and would lose a mere cast."""
        callee = self.assign(self.ir.Global(str(kind), kind, self.near.loc), types.NumberClass(kind))
        expr = self.ir.Expr.call(callee, [variable], (), self.near.loc)
        self.calltypes[expr] = signature(kind, types.unliteral(self.typemap[variable.name]))
        return self.assign(expr, kind)

    def tuple(self, items: Sequence[Var]) -> Var:
        typ = types.BaseTuple.from_types([self.typemap[item.name] for item in items])
        return self.assign(self.ir.Expr.build_tuple(list(items), self.near.loc), typ)

    def item(self, whole: Any, position: int) -> Var:
        """One item of a tuple."""
        expr = self.ir.Expr.static_getitem(whole, position, None, self.near.loc)
        self.calltypes[expr] = None
        return self.assign(expr, self.typemap[whole.name][position])

    def call(self, function: Any, arguments: Sequence[Var], name: str = "kshim") -> Var:
        # An intrinsic that was defined after this compilation began is not known to the context yet.
        if self.typingctx._lookup_global(function) is None:
            self.typingctx.refresh()
        typ = self.typingctx.resolve_value_type(function)
        callee = self.assign(self.ir.Global(function.__name__, function, self.near.loc), typ)
        expr = self.ir.Expr.call(callee, list(arguments), (), self.near.loc)
        found = self.typingctx.resolve_function_type(typ, tuple(self.typemap[a.name] for a in arguments), {})
        self.calltypes[expr] = found
        return self.assign(expr, found.return_type, name)


def insert(block: Block, statement: Stmt, before: Sequence[Stmt] = (), after: Sequence[Stmt] = ()) -> None:
    """Put new statements round one of a block's. Numba's `==` on statements would compare their contents."""
    at = next(at for at, other in enumerate(block.body) if other is statement)
    block.body[at : at + 1] = [*before, statement, *after]


def block_of(like: Block, statements: list[Stmt]) -> Block:
    """A new block with the scope and the location of another."""
    block = type(like)(like.scope, like.loc)
    block.body = statements
    return block
