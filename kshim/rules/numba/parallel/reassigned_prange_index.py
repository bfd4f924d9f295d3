"""A copy of a `prange` index that is then reassigned has its new value in a subscript.

Numba puts the loop's unsigned index in place of each copy of it in a subscript, though a branch or an inner
loop has assigned to the copy since.

Before::

    for i in prange(n):
        j = i
        if i > 0: j = i - 1
        out[i] = a[i]           # written as: a[j]

After::

    for i in prange(n):
        j, at = i, np.intp(i)   # no longer a plain copy
        if i > 0: j = i - 1; at = np.intp(j)
        out[i] = a[at]

Only subscripts get the new variable, so all else keeps its type. If the other values are all unsigned, the
subscript stays unsigned too. The key of a dict may be a float, and then stays one. A signed subscript costs a
test for a negative value, which can slow a short loop.

To avoid it: Write the start of the loop, as in `prange(0, n)`.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from numba import prange
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.np.numpy_support import as_dtype

from kshim.core.cures import Pass
from kshim.ir.graphs import reached
from kshim.ir.hints import FlowLoop, State, Stmt, Type, Var
from kshim.ir.numba.callees import calls_to, define_before, op_of, position
from kshim.rules.numba.support.pranges import parallel_loops
from kshim.rules.numba.support.retyping import INFERENCE, call_before

ID = "reassigned-prange-index"
GROUP = "miscompilation"
AFTER = {"unsigned-merges": "it goes by the types that the merges end with"}


def _copied(statement: Stmt) -> list[Any]:
    """The variables that a copy or a merge hands on."""
    values = statement.value.incoming_values if op_of(statement) == "phi" else [statement.value]
    return [each for each in values if isinstance(each, ir.Var)]


class _Loop:
    def __init__(self, state: State, loop: FlowLoop) -> None:
        self.func_ir, self.typemap = state.func_ir, state.typemap
        header = state.func_ir.blocks[loop.header]
        blocks = [state.func_ir.blocks[label] for label in sorted(loop.body - {loop.header})]
        self.statements = [(block, statement) for block in blocks for statement in block.body]
        self.assigned = {
            s.target.name: (block, s) for block, s in self.statements if isinstance(s, ir.Assign)
        }
        self.sources = {name: [v.name for v in _copied(s)] for name, (_, s) in self.assigned.items()}
        edges = defaultdict(list)
        for statement in [*header.find_insts(ir.Assign), *(s for _, s in self.assigned.values())]:
            is_carried = op_of(statement) == "phi" and statement.target.name not in self.assigned
            for source in () if is_carried else _copied(statement):
                edges[source.name].append(statement.target.name)
        self.indices = reached((s.target.name for s in header.body if op_of(s) == "pair_first"), edges)
        merges = [
            name for name in self.indices & self.assigned.keys() if op_of(self.assigned[name][1]) == "phi"
        ]
        self.merged = reached(merges, edges)
        """The variables that may be the index, and may be something else."""

    def _parts(self, index: Var) -> list[Any]:
        _, made = self.assigned.get(index.name, (None, None))
        return list(made.value.items) if made and op_of(made) == "build_tuple" else [index]

    def mend(self) -> bool:
        subscripts = [
            (block, statement, node)
            for block, statement in self.statements
            for node in [statement.value if op_of(statement) == "getitem" else statement]
            if node is not statement or isinstance(node, ir.SetItem | ir.DelItem)
            if any(part.name in self.merged for part in self._parts(node.index))
        ]
        parts = [part.name for *_, node in subscripts for part in self._parts(node.index)]
        names = reached(parts, lambda name: self.sources[name] if name in self.merged else ()) & self.merged
        if not all(isinstance(self.typemap.get(name), types.Number) for name in names):
            return False
        twins = self._twins(sorted(names))
        for block, statement, node in subscripts:
            items = [twins.get(part.name, part) for part in self._parts(node.index)]
            if node.index.name in twins:
                node.index = items[0]
            else:
                node.index = define_before(
                    self.func_ir, block, statement, ir.Expr.build_tuple(items, node.loc)
                )
        return bool(subscripts)

    def _twins(self, names: list[str]) -> dict[str, Any]:
        """For each variable, a number that goes through the same copies and merges."""
        others = {source for name in names for source in self.sources[name]} - self.indices
        is_unsigned = all(not getattr(self.typemap.get(name), "signed", True) for name in others)
        made = [self.assigned[name] for name in names]
        twins = {s.target.name: block.scope.redefine("$kshim_index", s.loc) for block, s in made}

        def twin(value: Var, label: int, kind: Type) -> Any:
            if not isinstance(value, ir.Var) or value.name in twins:
                return twins.get(getattr(value, "name", ""), value)
            block, integer = self.func_ir.blocks[label], np.uintp if is_unsigned else np.intp
            convert = integer if isinstance(kind, types.Integer) else as_dtype(kind).type
            return call_before(self.func_ir, block, block.terminator, convert, [value])

        for block, statement in made:
            if op_of(statement) == "phi":
                value = ir.Expr.phi(statement.loc)
                value.incoming_blocks = list(statement.value.incoming_blocks)
                ways = zip(statement.value.incoming_values, value.incoming_blocks, strict=True)
                value.incoming_values = [twin(*way, self.typemap[statement.target.name]) for way in ways]
            else:
                value = twins[statement.value.name]
            at = position(block.body, statement)
            block.body.insert(at, ir.Assign(value, twins[statement.target.name], statement.loc))
        return twins


def _edit(state: State) -> bool:
    func_ir = state.func_ir
    if not (state.flags.auto_parallel.enabled and any(calls_to(func_ir, prange))):
        return False
    loops = parallel_loops(func_ir, compute_cfg_from_blocks(func_ir.blocks))
    unsigned = [
        each.loop for each in loops if each.function is prange and len(each.statement.value.args) == 1
    ]
    return sum(_Loop(state, loop).mend() for loop in unsigned) > 0


CURES = (Pass(INFERENCE, _edit, "after", retypes=True),)
