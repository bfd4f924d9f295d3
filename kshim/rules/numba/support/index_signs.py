"""Where it matters whether the index of a parallel loop is signed.

The function's types have it signed. Numba types the loop's body again, mostly with an unsigned index.
"""

from collections import defaultdict
from collections.abc import Iterable

from numba.core import ir, types

from kshim.ir.hints import Stmt, TypeMap, Var
from kshim.ir.numba import kinds
from kshim.ir.numba.callees import readers_in
from kshim.ir.numba.code import expression, index_of
from kshim.rules.numba.support.uses import STORES, merged


class IndexSign:
    def __init__(self, index: str, statements: Iterable[Stmt], typemap: TypeMap) -> None:
        statements = [each for each in statements if isinstance(each, ir.Assign | STORES)]
        self._typemap, self._readers, self._derived = typemap, readers_in(statements), {index}
        sources: dict[str, list[Var]] = defaultdict(list)
        for statement in (each for each in statements if isinstance(each, ir.Assign)):
            sources[statement.target.name] += merged(statement.value)
        self.relying: list[Stmt] = []
        """The assignments in which the index, or a result of it, meets a `uint64` or goes to a helper."""
        waiting = [index]
        while waiting:
            for statement in filter(self._shows, self._readers[waiting.pop()]):
                name = statement.target.name
                given = [typemap[each.name] for each in (*statement.list_vars(), *sources[name])]
                if any(kinds.is_object(k) or getattr(k, "dtype", k) == types.uint64 for k in given):
                    self.relying.append(statement)
                if name not in self._derived and not isinstance(typemap[name], types.Float):
                    self._derived.add(name)
                    waiting.append(name)
        self.showing = list(filter(self._shows, self._readers[index]))
        """The assignments that read the index itself, and whose value or type depends on its sign."""

    def _shows(self, statement: Stmt) -> bool:
        if isinstance(statement, STORES):
            return False
        if step := expression(statement, "binop", "inplace_binop"):
            # With a signed operand or a float, the result is the same either way.
            others = (self._typemap[v.name] for v in (step.lhs, step.rhs) if v.name not in self._derived)
            return all(not getattr(kind, "signed", True) for kind in others)
        if call := expression(statement, "call"):
            return not isinstance(self._typemap[call.func.name], types.NumberClass)
        if load := expression(statement, "getitem"):
            return load.value.name in self._derived
        name = statement.target.name
        return not (expression(statement, "build_tuple") and self._only_selects(name))

    def _only_selects(self, name: str) -> bool:
        nodes = (s if isinstance(s, STORES) else expression(s, "getitem") for s in self._readers[name])
        return all(node and getattr(index_of(node), "name", "") == name for node in nodes)
