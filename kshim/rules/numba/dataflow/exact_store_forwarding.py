"""In a parallel loop, a value that skips a temporary array is still converted to that array's type.

Trigger: in a parallel loop Numba replaces `tmp[i]` by what was just stored there, so as to drop `tmp`. It
skips the conversion to the array's type, and does not notice that the value is a row or has since changed.

Before::

    x = a[i] + b[i]            # uint8 arrays: 300
    total += x

After::

    x = a[i] + b[i]
    total += uint8(x)          # 44

The conversion is the one that the store makes, so the temporary array still goes. Where no conversion
would do, the load stays. A float that the store would only round keeps its extra precision.

To avoid it: Convert the value to the array's type before it is stored, or compile without `parallel=True`.
"""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.np.numpy_support import as_dtype, from_dtype

from kshim.core import contract, journal
from kshim.ir.hints import AliasMap, CallTypes, Code, Func, FuncIR, Stmt, Type, TypeMap, Var
from kshim.ir.numba.callees import position
from kshim.rules.wrapping import around, holding

ID = "exact-store-forwarding"
GROUP = "miscompilation"


@dataclass(frozen=True)
class _Function:
    func_ir: Any
    typemap: Any
    calltypes: Any


_function: ContextVar[_Function | None] = ContextVar("function", default=None)


def _has_changed(code: Code, body: list[Stmt], load: Stmt, array: str, alias_map: AliasMap) -> bool:
    """Whether the stored variable, or the item itself, may have changed since the store."""
    value = load.value.name
    for statement in reversed(body[: position(body, load)]):
        if isinstance(statement, ir.SetItem | ir.StaticSetItem) and statement.target.name == array:
            return False
        if isinstance(statement, ir.Assign) and statement.target.name == value:
            return True
    # The store is in the loop's first block, and Numba has looked at the others only for the array's name.
    return len(code.definitions.get(value, ())) > 1 or bool(set(alias_map.get(array, ())) - {array})


def _is_loop_index(code: Any, name: str) -> bool:
    """A `prange` index is signed until the loop's body is typed again, and so is arithmetic on it alone."""
    from kshim.ir.numba.code import expression

    name = code.origin(name)
    if operation := expression(code.definition(name), "binop"):
        return all(v.name != name and _is_loop_index(code, v.name) for v in (operation.lhs, operation.rhs))
    # Numba leaves a copy of the index to itself in the loop.
    return all(isinstance(s.value, ir.Var) and s.value.name == name for s in code.definitions.get(name, ()))


def _has_type(function: _Function, code: Code, name: str, item: Type) -> bool:
    from kshim.ir.numba.code import expression

    if types.unliteral(function.typemap[name]) != item:
        return False
    if isinstance(item, types.Float | types.Complex):
        return True
    if isinstance(item, types.Integer) and _is_loop_index(code, name):
        return False
    # An in-place operator's loop notes the target's type for a result that will be typed wider.
    operation = expression(code.definition(name), "binop")
    narrow = isinstance(item, types.Boolean) or (isinstance(item, types.Integer) and item.bitwidth < 64)
    noted = function.calltypes.get(operation) if operation else None
    return noted is None or (
        noted.return_type == item and not (narrow and noted.args[0] == item != types.boolean)
    )


def _convert(function: _Function, body: list[Stmt], load: Stmt, item: Type) -> None:
    from kshim.ir.numba.emit import Emitter

    emit = Emitter(None, function.typemap, function.calltypes, load.target)
    emit.convert(load.value, item)
    load.value = emit.body.pop().value
    at = position(body, load)
    body[at:at] = emit.body


def _without_rounding(stored: Type, item: Type) -> Any:
    """The items' type, with the stored float's precision if that is higher."""
    if all(isinstance(kind, types.Float | types.Complex) for kind in (stored, item)):
        return from_dtype(np.promote_types(as_dtype(stored), as_dtype(item)))
    return item


def _mend(
    function: _Function, body: list[Stmt], forwarded: list[tuple[Any, Any]], alias_map: AliasMap
) -> None:
    from kshim.ir.numba.kinds import holds_memory
    from kshim.ir.numba.reading import read_code

    code = read_code(function.func_ir.blocks, function.typemap)
    for load, read in forwarded:
        item, line = function.typemap[load.target.name], load.loc.line
        is_plain = not holds_memory(item) and not code.holds_memory(load.value.name)
        if is_plain and not _has_changed(code, body, load, read.value.name, alias_map):
            value, stored = load.value.name, function.typemap[load.value.name]
            item = _without_rounding(stored, getattr(code.type(read.value.name), "dtype", item))
            # Numba gives a loop an Optional from outside without its flag, so a store of one may raise.
            if isinstance(stored, types.Optional) or _has_type(function, code, value, item):
                continue
            if all(isinstance(kind, types.Number | types.Boolean) for kind in (stored, item)):
                _convert(function, body, load, item)
                contract.put_on_trial(ID)
                journal.fired(ID, f"the value read on line {line} is converted to {item}", at=load.loc)
                continue
        load.value = read
        contract.put_on_trial(ID)
        journal.fired(ID, f"the load on line {line} stays", at=load.loc)


def _simplify(func_ir: FuncIR, typemap: TypeMap, calltypes: CallTypes, *args: object, original: Func) -> None:
    with holding(_function, _Function(func_ir, typemap, calltypes)):
        original(func_ir, typemap, calltypes, *args)


def _forward(
    block_body: list[Stmt], index_var: Var, alias_map: AliasMap, *args: object, original: Func
) -> None:
    values = [(s, s.value) for s in block_body if isinstance(s, ir.Assign)]
    original(block_body, index_var, alias_map, *args)
    forwarded = [(statement, value) for statement, value in values if statement.value is not value]
    if forwarded and (function := _function.get()):
        _mend(function, block_body, forwarded, alias_map)


CURES = (
    around("numba.parfors.parfor:simplify", _simplify),
    around("numba.parfors.parfor:_update_parfor_get_setitems", _forward),
)
