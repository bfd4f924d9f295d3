"""Write new statements into a function that is already typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import mk_unique_var
from numba.core.typing import signature


@dataclass
class Emitter:
    """Collects statements in `body`, and enters their types in the function's maps."""

    typingctx: Any
    typemap: Any
    calltypes: Any
    near: Any
    """A variable whose scope and location the new statements take."""
    body: list[Any] = field(default_factory=list)

    def assign(self, value: Any, typ: Any) -> Any:
        target = ir.Var(self.near.scope, mk_unique_var("$kshim"), self.near.loc)
        self.typemap[target.name] = typ
        self.body.append(ir.Assign(value, target, self.near.loc))
        return target

    def integer(self, value: Any) -> Any:
        """A variable for a size, which array analysis may give as a variable or a number."""
        return value if isinstance(value, ir.Var) else self.assign(ir.Const(value, self.near.loc), types.intp)

    def binop(self, fn: Any, left: Any, right: Any, result: Any = types.intp) -> Any:
        """Arithmetic on sizes. Unlike a call, Numba can hoist it out of loops and drop it when dead."""
        expr = ir.Expr.binop(fn, self.integer(left), self.integer(right), self.near.loc)
        self.calltypes[expr] = signature(result, types.intp, types.intp)
        return self.assign(expr, result)

    def call(self, function: Any, arguments: Sequence[Any]) -> Any:
        typ = self.typingctx.resolve_value_type(function)
        name = function.__name__
        expr = ir.Expr.call(
            self.assign(ir.Global(name, function, self.near.loc), typ), arguments, (), self.near.loc
        )
        found = self.typingctx.resolve_function_type(typ, tuple(self.typemap[a.name] for a in arguments), {})
        self.calltypes[expr] = found
        return self.assign(expr, found.return_type)
