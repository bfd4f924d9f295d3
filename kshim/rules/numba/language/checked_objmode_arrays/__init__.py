"""An array from an `objmode` block is converted to its declared type, and not reinterpreted.

Numba checks only the size of an item, and reads the bytes with the declared dtype, layout and dimensions.

Before::

    with objmode(y="float64[:]"):
        y = np.arange(3)        # 0.0, 5e-324, 1e-323

After::

    with objmode(y="float64[:]"):
        y = np.arange(3)        # 0.0, 1.0, 2.0

An array of the declared type is passed on as it is, at the cost of a few comparisons in native code. Any
other is copied, if the copy has the same values and nothing can tell it from the array. So an array that
shares its memory is left as Numba reads it, if the function returns it, hands it on, or may change that
memory.

To avoid it: Convert the array inside the block, with `astype` or `np.ascontiguousarray`, to the type that is
declared.
"""

from contextvars import ContextVar
from typing import Any

import numpy as np
from numba.core import ir

from kshim.core import journal
from kshim.ir.hints import Expr, Func, Lower, PythonAPI, Signature, Type, Value, Values, Var
from kshim.ir.numba.callees import is_call_of
from kshim.rules.numba.language.checked_objmode_arrays.conversion import Block, Use, arrays_in
from kshim.rules.wrapping import around, holding

ID = "checked-objmode-arrays"
GROUP = "conformance"
_block: ContextVar[Block | None] = ContextVar("objmode_block", default=None)
_SHOW_MEMORY = {"view", "tobytes", "data", "strides", "flags"}
_ROUND_BY_ORDER = {"sum", "mean", "prod", "var", "std"}


def _use(lower: Lower, call: Expr) -> Use | None:
    """None if a copy could be told from the array, even where nothing else refers to that."""
    from kshim.ir.numba import effects
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.code import expression
    from kshim.ir.numba.reading import read_code

    code = read_code(lower.func_ir.blocks, lower.fndesc.typemap)
    aliases = Aliases(code)
    own = next(each for each in code.statements if expression(each, "call") is call)
    site, others = aliases.made_by[id(own)], [each for each in code.statements if each is not own]

    def leads_to_it(variable: Var) -> bool:
        return site in aliases.reach(variable.name)

    def uses(op: str) -> list[Any]:
        found = filter(None, (expression(each, op) for each in others))
        return [each for each in found if any(map(leads_to_it, each.list_vars()))]

    attributes = {each.attr for each in uses("getattr")}
    if attributes & _SHOW_MEMORY:
        return None
    is_returned = any(isinstance(each, ir.Return) and leads_to_it(each.value) for each in others)
    is_handed_on = site in aliases.exposed | aliases.closure(aliases.outside - {site})
    shared = aliases.visible_outside()
    writes = (each for each in effects.touches(code, others) if each.write)
    may_change = is_returned or is_handed_on or any(aliases.reach(each.name) & shared for each in writes)
    reductions = [getattr(np, name) for name in _ROUND_BY_ORDER]
    is_reduced = any(is_call_of(lower.func_ir, each, *reductions) for each in uses("call"))
    return Use(may_change, is_reduced or bool(attributes & _ROUND_BY_ORDER))


def _noting_block(self: Lower, fnty: Type, expr: Expr, signature: Signature, *, original: Func) -> object:
    declared, block = fnty.dispatcher.output_types, None
    if list(arrays_in(declared)) and (use := _use(self, expr)):
        journal.fired(ID)
        block = Block(declared, use)
    with holding(_block, block):
        return original(self, fnty, expr, signature)


def _noting_callee(self: Any, fnty: Type, argtypes: list[Type], *, original: Func) -> object:
    callee = original(self, fnty, argtypes)
    if block := _block.get():
        block.callee = callee
    return callee


def _checking(self: PythonAPI, callee: Value, objargs: Values, *, original: Func) -> object:
    returned, block = original(self, callee, objargs), _block.get()
    if not block or callee is not block.callee:
        return returned
    from kshim.rules.numba.language.checked_objmode_arrays.comparison import checked

    return checked(self, block, returned)


CURES = (
    around("numba.core.lowering:Lower._lower_call_ObjModeDispatcher", _noting_block),
    around("numba.core.pythonapi:ObjModeUtils.load_dispatcher", _noting_callee),
    around("numba.core.pythonapi:PythonAPI.call_function_objargs", _checking),
)
