"""Split inlined blocks into steps, each of which asks whether it has failed."""

from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import Any

from numba import literal_unroll, pndindex, prange
from numba.core import ir
from numba.core.ir_utils import next_label
from numba.core.unsafe import eh

from kshim.ir.numba import kinds
from kshim.ir.numba.callees import is_call_of, value_of
from kshim.rules.numba.support import try_steps
from kshim.rules.numba.support.try_blocks import calling, can_raise, is_call

_FAILED = "$inlined_step_failed"
_OF_LOOPS = ("getiter", "iternext", "pair_first", "pair_second")
"""Numba knows a loop by these, so they stay together."""
_DEPTH = ((eh.mark_try_block, 1), (eh.end_try_block, -1), (try_steps.leave, -1))


def guard(
    func_ir: Any, call: Any, rest: list[Any], inlined: dict[int, Any], own: set[str]
) -> list[tuple[int, Any]]:
    """The new blocks. `rest` followed the call in its block, and `own` names the inlined code's variables."""
    if any(_change_of_depth(func_ir, each) > 0 for each in rest):
        return []  # The call stands in front of the `try`.
    covered, whole = set(_in_own_try(func_ir, inlined)), _has_special_loop(func_ir, inlined)
    branch, added = rest[-1], list[tuple[int, Any]]()

    def add(body: list[Any]) -> int:
        label = int(next_label())
        func_ir.blocks[label] = block = ir.Block(inlined[min(inlined)].scope, body[0].loc)
        block.body = body
        added.append((label, block))
        return label

    @cache
    def escape() -> int:
        return (
            branch.truebr if branch.cond.name.startswith(_FAILED) else add(_to_handler(func_ir, call, rest))
        )

    for block in inlined.values():
        body = block.body[:-1]
        *steps, following = [body] if whole else _steps(func_ir, body, covered, own)
        noted = _noted(block.terminator)
        following += [noted, ir.Jump(escape(), noted.loc)] if noted else [block.terminator]
        for step in reversed(steps):
            check = calling(eh.exception_check, func_ir, block, _FAILED)
            following = [*step, *check, ir.Branch(check[-1].target, escape(), add(following), block.loc)]
        block.body = following
    return added


def _change_of_depth(func_ir: Any, statement: Any) -> int:
    callee = value_of(func_ir, statement.value.func) if is_call(statement) else None
    return sum(change for function, change in _DEPTH if callee is function)


def _in_own_try(func_ir: Any, inlined: dict[int, Any]) -> Iterator[int]:
    """The `id` of each statement that a `try` of the inlined code covers."""
    depths, waiting = {min(inlined): 0}, [min(inlined)]
    while waiting:
        label = waiting.pop()
        depth = depths[label]
        for statement in inlined[label].body:
            change = _change_of_depth(func_ir, statement)
            yield from [id(statement)] if depth or change else []
            depth = max(depth + change, 0)
        new = set(inlined[label].terminator.get_targets()) & inlined.keys() - depths.keys()
        depths |= dict.fromkeys(new, depth)
        waiting += new


def _has_special_loop(func_ir: Any, inlined: dict[int, Any]) -> bool:
    """A further exit would make such a loop serial, or keep it from being unrolled."""
    calls = (call for block in inlined.values() for call in block.find_exprs("call"))
    return any(is_call_of(func_ir, call, prange, pndindex, literal_unroll) for call in calls)


def _may_fail(statement: Any) -> bool:
    return can_raise(statement) and getattr(getattr(statement, "value", None), "op", None) not in _OF_LOOPS


def _has_effect(func_ir: Any, statement: Any) -> bool:
    if not isinstance(statement, ir.Assign):
        return not isinstance(statement, ir.Del)
    if is_call(statement):
        callee = value_of(func_ir, statement.value.func)
        if callee is None or hasattr(callee, "py_func") or kinds.package_of(callee) not in kinds.LIBRARIES:
            return True
    return getattr(statement.value, "op", None) == "inplace_binop"


def _steps(func_ir: Any, body: list[Any], covered: set[int], own: set[str]) -> Iterator[list[Any]]:
    """Runs of statements that need a test after them, and last a run that needs none."""
    step, may_fail = list[Any](), False
    for statement in body:
        is_covered = id(statement) in covered
        is_nonlocal = isinstance(statement, ir.Assign) and statement.target.name not in own
        if may_fail and (is_covered or is_nonlocal or _has_effect(func_ir, statement)):
            yield step
            step, may_fail = [], False
        may_fail |= _may_fail(statement) and not is_covered
        if may_fail and is_nonlocal:
            yield [*step, _computed_first(func_ir, statement)]
            step, may_fail = [], False
        step.append(statement)
    yield from [step, []] if may_fail else [step]


def _computed_first(func_ir: Any, statement: Any) -> Any:
    """A variable of the caller keeps its value if the new one cannot be had."""
    value, name = statement.value, statement.target.name
    statement.value = held = next(iter(func_ir.blocks.values())).scope.redefine(
        "$inlined_value", statement.loc
    )
    func_ir._definitions[name] = [held if each is value else each for each in func_ir._definitions[name]]
    func_ir._definitions[held.name] = [value]
    return ir.Assign(value, held, statement.loc)


def _noted(terminator: Any) -> Any:
    """For a `raise`, the statement that only notes the exception."""
    loc = copy(terminator.loc)
    loc.kshim_inlined = True  # Numba replaces the statement, and passes its location on.
    if isinstance(terminator, ir.Raise):
        return ir.TryRaise(terminator.exception, loc)
    if isinstance(terminator, ir.StaticRaise):
        return ir.StaticTryRaise(terminator.exc_class, terminator.exc_args, loc)
    if isinstance(terminator, ir.DynamicRaise):
        return ir.DynamicTryRaise(terminator.exc_class, tuple(terminator.exc_args), loc)
    return None


def _to_handler(func_ir: Any, call: Any, rest: list[Any]) -> list[Any]:
    """The handler expects the values of Python's stack, which are assigned after the call."""
    missing, copies = {call.target.name}, []
    for each in (each for each in rest if isinstance(each, ir.Assign)):
        is_plain = isinstance(each.value, ir.Const | ir.Var)
        if is_plain and getattr(each.value, "name", None) not in missing:
            copies.append(copy(each))
            func_ir._definitions[each.target.name].append(each.value)
        else:
            missing.add(each.target.name)
    return [*copies, ir.Jump(rest[-1].truebr, call.loc)]
