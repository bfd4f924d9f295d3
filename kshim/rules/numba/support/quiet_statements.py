"""The statements that nobody can tell have run, if the function then raises one of its `late_errors`."""

import operator

import numpy as np
from numba.core import ir, types

from kshim.ir.hints import Lower, Stmt, Type
from kshim.ir.numba.callees import op_of
from kshim.ir.numba.intrinsics import EFFECTS
from kshim.rules.numba.support import snapshots

_SUBSCRIPTS = ("getitem", "static_getitem")
_INDEX_ARITHMETIC = (operator.add, operator.sub, operator.mul)


def _callee(lowerer: Lower, statement: Stmt) -> object:
    is_call = op_of(statement) == "call"
    return getattr(lowerer.typeof(statement.value.func.name), "typing_key", None) if is_call else None


def _is_numeric(kind: Type) -> bool:
    return isinstance(kind.dtype if type(kind) is types.Array else kind, types.Number | types.Boolean)


def _gives_a_view(array: Type, index: Type) -> bool:
    """Whether Numba's own subscript applies, and reads no item."""
    parts = index if isinstance(index, types.BaseTuple) else [index]
    if type(array) is not types.Array or len(parts) > array.ndim:
        return False
    is_basic = all(isinstance(part, types.Integer | types.SliceType) for part in parts)
    return is_basic and sum(isinstance(part, types.Integer) for part in parts) < array.ndim


def _is_in_place(lowerer: Lower, statement: Stmt) -> bool:
    """An in-place operator that is a ufunc's loop, and gives its left operand."""
    if op_of(statement) != "inplace_binop" or statement.value.fn is operator.imatmul:
        return False
    target, source = (lowerer.typeof(each.name) for each in (statement.value.lhs, statement.value.rhs))
    return type(target) is types.Array and _is_numeric(target) and _is_numeric(source)


def _is_ufunc_with_output(lowerer: Lower, statement: Stmt) -> bool:
    function = _callee(lowerer, statement)
    if not isinstance(function, np.ufunc) or function.signature or function.nout != 1:
        return False
    call = statement.value
    kinds = [lowerer.typeof(each.name) for each in call.args]
    is_positional = len(kinds) == function.nargs and not (call.kws or call.vararg)
    return is_positional and type(kinds[-1]) is types.Array and all(map(_is_numeric, kinds))


def _has_no_effect(lowerer: Lower, statement: Stmt) -> bool:
    """It changes nothing but a variable, and does not raise. It reads no item, as its index may be stale."""
    if not isinstance(statement, ir.Assign):
        return isinstance(statement, ir.Del)
    value, op = statement.value, op_of(statement)
    if op == "call":
        function = _callee(lowerer, statement)
        return function is slice or snapshots.is_snapshot(statement) or EFFECTS.get(function) == "none"
    kinds = [lowerer.typeof(each.name) for each in value.list_vars()] if op else []
    if op in _SUBSCRIPTS:
        array = lowerer.typeof(value.value.name)
        return any(_gives_a_view(array, kind) for kind in kinds) and not lowerer.context.enable_boundscheck
    if op == "binop":
        return value.fn in _INDEX_ARITHMETIC and all(isinstance(kind, types.Integer) for kind in kinds)
    return op == "build_tuple" or isinstance(value, ir.Var | ir.Global | ir.Const)


def is_quiet(lowerer: Lower, statement: Stmt) -> bool:
    """An update of an array is, since it skips its loop. So is a snapshot, which then makes no copy."""
    return any(test(lowerer, statement) for test in (_has_no_effect, _is_in_place, _is_ufunc_with_output))


def stores_a_view_on_itself(lowerer: Lower, statement: Stmt) -> bool:
    """Whether this is the last step of `a[i] += b`, after the view `a[i]` has been updated."""
    if not isinstance(statement, ir.SetItem | ir.StaticSetItem):
        return False
    index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
    if index is None or not _gives_a_view(lowerer.typeof(statement.target.name), lowerer.typeof(index.name)):
        return False
    body = lowerer._cur_ir_block.body
    before = body[: next((at for at, each in enumerate(body) if each is statement), 0)]
    wanted, is_updated = statement.value.name, False
    for step in (each for each in reversed(before) if isinstance(each, ir.Assign)):
        if step.target.name in (statement.target.name, index.name):
            return False
        if step.target.name != wanted:
            continue
        if is_updated or not _is_in_place(lowerer, step):
            is_subscript = is_updated and op_of(step) in _SUBSCRIPTS
            read = step.value.list_vars() if is_subscript else []
            return {each.name for each in read} == {statement.target.name, index.name}
        wanted, is_updated = step.value.lhs.name, True
    return False
