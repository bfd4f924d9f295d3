"""Inside `for x in literal_unroll(t)` over constants, `t[k]` is the item at `k`.

Numba takes every subscript of the tuple for that of the loop, and puts the constant of the turn in its place.

Before::

    for x in literal_unroll(t):
        total += x * x          # written as: x * t[k]

After::

    for x in literal_unroll(t):
        total += x * t[k]

This covers tuples whose constants have one type. Numba has no type for an item of any other.

To avoid it: Loop over the tuple without `literal_unroll`, since its items have one type.
"""

from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import get_definition, guard

from kshim.core import journal
from kshim.ir.hints import Func, State, Type
from kshim.ir.numba.callees import define_before
from kshim.rules.wrapping import around

ID = "unrolled-subscripts"
GROUP = "miscompilation"
AFTER = {"unrolled-exits": "the variables that it adds must count among the live ones"}


def _has_constants_of_one_type(kind: Type) -> bool:
    is_constant = isinstance(kind, types.BaseTuple) and any(isinstance(each, types.Literal) for each in kind)
    return is_constant and len(set(map(types.unliteral, kind))) == 1


def _unroll_loop(self: Any, state: State, loop_info: Any, *, original: Func) -> None:
    func_ir, loop, whole = state.func_ir, loop_info.loop, loop_info.arg
    turns = list(func_ir.blocks[loop.header].find_exprs("pair_first"))
    blocks = [func_ir.blocks[label] for label in loop.body]
    others = [
        (block, statement)
        for block in (blocks if _has_constants_of_one_type(state.typemap[whole.name]) else ())
        for statement in block.find_insts(ir.Assign)
        if getattr(statement.value, "op", None) == "getitem" and statement.value.value.name == whole.name
        if not any(guard(get_definition, func_ir, statement.value.index) is turn for turn in turns)
    ]
    for block, statement in others:
        journal.fired(ID, at=statement.loc)
        # Numba knows the tuple by its name.
        statement.value.value = define_before(func_ir, block, statement, whole)
    original(self, state, loop_info)


_TARGET = "numba.core.untyped_passes:MixedContainerUnroller.unroll_loop"
CURES = (around(_TARGET, _unroll_loop),)
