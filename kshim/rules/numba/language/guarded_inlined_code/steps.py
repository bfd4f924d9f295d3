"""Where a block of inlined code needs a test for an exception. Its variables have no types yet.

A test is a further exit, which keeps Numba from fusing expressions and from dropping reference counts. So
only a call of a program's own function is tested at once. Other failures wait for something that they could
spoil.
"""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import ir
from numba.core.ir_utils import get_definition, guard

from kshim.ir.hints import FuncIR, Stmt
from kshim.ir.numba import kinds
from kshim.ir.numba.callees import op_of, value_of
from kshim.rules.numba.support.retyping import operator_of
from kshim.rules.numba.support.try_blocks import is_call

_SUBSCRIPTS = ("getitem", "static_getitem")
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod, operator.pow)
"""These go to the handler by themselves, if their block ends with a test."""
_CHANGES = (ir.SetItem, ir.StaticSetItem, ir.SetAttr, ir.DelItem)


def _append_of(func_ir: FuncIR, statement: Stmt) -> Any:
    """For a call of `append`, the expression that gets the method."""
    method: Any = guard(get_definition, func_ir, statement.value.func) if is_call(statement) else None
    return method if getattr(method, "op", None) == "getattr" and method.attr == "append" else None


def _calls_the_program(func_ir: FuncIR, statement: Stmt) -> bool:
    if not is_call(statement) or _append_of(func_ir, statement):
        return False
    callee = value_of(func_ir, statement.value.func)
    return callee is None or hasattr(callee, "py_func") or kinds.package_of(callee) not in kinds.LIBRARIES


def may_need_a_test(func_ir: FuncIR, statement: Stmt) -> bool:
    return isinstance(statement, _CHANGES) or _calls_the_program(func_ir, statement)


def _may_go_on_after_failing(func_ir: FuncIR, statement: Stmt) -> bool:
    is_fallible_call = is_call(statement) and not _append_of(func_ir, statement)
    return is_fallible_call or op_of(statement) in _SUBSCRIPTS or isinstance(statement, _CHANGES)


def _has_effect(func_ir: FuncIR, statement: Stmt) -> bool:
    if not isinstance(statement, ir.Assign):
        return True
    appends = _append_of(func_ir, statement) or (
        op_of(statement) == "getattr" and statement.value.attr == "append"
    )
    return bool(appends) or _calls_the_program(func_ir, statement) or op_of(statement) == "inplace_binop"


def _with_late_methods(func_ir: FuncIR, body: list[Stmt]) -> list[Any]:
    """Get each `append` just before its call. One that lived across a test would be counted on every turn."""
    moved = list[Any]()
    for statement in body:
        # A method that has a name may be called twice.
        method: Any = (
            _append_of(func_ir, statement) if is_call(statement) and statement.value.func.is_temp else None
        )
        at = next(
            (at for at, each in enumerate(moved) if method and getattr(each, "value", None) is method), None
        )
        if at is not None and moved[at].target.name == statement.value.func.name:
            assigned = {each.target.name for each in moved[at:] if isinstance(each, ir.Assign)}
            moved += [] if method.value.name in assigned else [moved.pop(at)]
        moved.append(statement)
    return moved


def _looks_into(statement: Stmt, doubtful: set[str]) -> bool:
    """The result of a failed lookup is a null pointer."""
    return op_of(statement) in (*_SUBSCRIPTS, "getattr", "getiter") and statement.value.value.name in doubtful


def steps_of(func_ir: FuncIR, body: list[Stmt], covered: set[int], own: set[str]) -> Iterator[list[Any]]:
    """Runs of statements that need a test after them, and last a run that needs none.

    `covered` holds the `id` of each statement in a `try` of the inlined code, and `own` names its variables.
    """
    step, doubtful = list[Any](), set[str]()
    may_have_failed = needs_test = False
    for statement in _with_late_methods(func_ir, body):
        is_covered = id(statement) in covered
        is_nonlocal = isinstance(statement, ir.Assign) and statement.target.name not in own
        spoils = is_nonlocal or _has_effect(func_ir, statement) or _looks_into(statement, doubtful)
        if (needs_test and is_covered) or (may_have_failed and spoils):
            yield step
            step, doubtful, may_have_failed, needs_test = [], set(), False, False
        if is_covered:
            step.append(statement)
            continue
        may_fail = _may_go_on_after_failing(func_ir, statement)
        is_tested_at_once = _calls_the_program(func_ir, statement) or (may_fail and is_nonlocal)
        if is_tested_at_once:
            yield [*step, _computed_first(func_ir, statement) if is_nonlocal else statement]
            step, doubtful, may_have_failed, needs_test = [statement] * is_nonlocal, set(), False, False
            continue
        step.append(statement)
        may_have_failed |= may_fail
        needs_test |= may_fail or operator_of(getattr(statement, "value", None)) in _DIVISIONS
        source = getattr(statement, "value", None)
        if op_of(statement) in _SUBSCRIPTS or (isinstance(source, ir.Var) and source.name in doubtful):
            doubtful.add(statement.target.name)
    yield from [step, []] if needs_test else [step]


def _computed_first(func_ir: FuncIR, statement: Stmt) -> Any:
    """A variable of the caller keeps its value if the new one cannot be had."""
    value, name = statement.value, statement.target.name
    scope = next(iter(func_ir.blocks.values())).scope
    statement.value = held = scope.redefine("$inlined_value", statement.loc)
    func_ir._definitions[name] = [held if each is value else each for each in func_ir._definitions[name]]
    func_ir._definitions[held.name] = [value]
    return ir.Assign(value, held, statement.loc)
