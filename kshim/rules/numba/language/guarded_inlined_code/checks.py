"""Lead each failure in inlined code to the handler that is round the call."""

import sys
from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import Any

from numba import literal_unroll
from numba.core import ir
from numba.core.ir_utils import get_definition, next_label
from numba.core.ir_utils import guard as guard_lookup
from numba.core.targetconfig import ConfigStack
from numba.core.unsafe import eh

from kshim.ir.graphs import postorder
from kshim.ir.hints import Blocks, FuncIR, Stmt
from kshim.ir.numba.callees import is_call_of, value_of
from kshim.rules.numba.language.guarded_inlined_code.steps import may_need_a_test, steps_of
from kshim.rules.numba.support import try_steps
from kshim.rules.numba.support.try_blocks import KEEPS_ARGUMENTS, calling, is_call

_FAILED = "$inlined_step_failed"
_MOST_TESTS = 48
"""Each test adds a block, and Numba's passes take more than linear time in their number."""
_DEPTH = ((eh.mark_try_block, 1), (eh.end_try_block, -1), (try_steps.leave, -1))


def guard(
    func_ir: FuncIR, call: Stmt, rest: list[Stmt], inlined: Blocks, own: set[str]
) -> list[tuple[int, Any]]:
    """The new blocks. `rest` followed the call in its block, and `own` names the inlined code's variables."""
    if any(_change_of_depth(func_ir, each) > 0 for each in rest):
        return []  # The call stands in front of the `try`.
    covered, whole = set(_in_own_try(func_ir, inlined)), _must_stay_whole(func_ir, inlined)
    branch, added = rest[-1], list[tuple[int, Any]]()
    is_passed_on = _may_pass_on(func_ir, branch.truebr)

    def add(body: list[Stmt]) -> int:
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
        *steps, following = [body] if whole else steps_of(func_ir, body, covered, own)
        noted = _noted(block.terminator, is_passed_on)
        following += [noted, ir.Jump(escape(), noted.loc)] if noted else [block.terminator]
        for step in reversed(steps):
            check = calling(eh.exception_check, func_ir, block, _FAILED)
            following = [*step, *check, ir.Branch(check[-1].target, escape(), add(following), block.loc)]
        block.body = following
    return added


def _change_of_depth(func_ir: FuncIR, statement: Stmt) -> int:
    callee = value_of(func_ir, statement.value.func) if is_call(statement) else None
    return sum(change for function, change in _DEPTH if callee is function)


def _in_own_try(func_ir: FuncIR, inlined: Blocks) -> Iterator[int]:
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


def _must_stay_whole(func_ir: FuncIR, inlined: Blocks) -> bool:
    """Further exits would keep loops from being fused, made parallel or unrolled."""
    flags = ConfigStack.top_or_none()
    calls = [call for block in inlined.values() for call in block.find_exprs("call")]
    is_unrolled = any(is_call_of(func_ir, call, literal_unroll) for call in calls)
    effects = sum(may_need_a_test(func_ir, each) for block in inlined.values() for each in block.body)
    return is_unrolled or effects > _MOST_TESTS or bool(flags and flags.auto_parallel.enabled)


def _may_pass_on(func_ir: FuncIR, handler: int) -> bool:
    """Whether a handler can raise its exception again, as `finally` does and `except Exception` does not."""
    edges, raising = {}, set()
    for label, block in func_ir.blocks.items():
        last: Any = block.body[-1] if block.body and block.body[-1].is_terminator else None
        test: Any = guard_lookup(get_definition, func_ir, last.cond) if isinstance(last, ir.Branch) else None
        if is_call_of(func_ir, test, bool):
            test = guard_lookup(get_definition, func_ir, test.args[0])
        if is_call_of(func_ir, test, eh.exception_check):
            edges[label] = [last.falsebr]
        elif not is_call_of(func_ir, test, eh.exception_match):
            edges[label] = last.get_targets() if last else []
        if any(map(_raises_again, block.body)):
            raising.add(label)
    return not raising.isdisjoint(postorder([handler], edges))


def _raises_again(statement: Stmt) -> bool:
    if isinstance(statement, ir.Raise | ir.TryRaise):
        return statement.exception is None
    is_static = isinstance(statement, ir.StaticRaise | ir.StaticTryRaise)
    return is_static and (statement.exc_class is None or "RERAISE" in str(statement.exc_args))


def _noted(terminator: Stmt, is_passed_on: bool) -> Any:
    """For a `raise`, the statement that only notes the exception."""
    loc = copy(terminator.loc)
    # Only the interpreter frees an exception's arguments. Numba replaces the statement, but not its location.
    KEEPS_ARGUMENTS[loc] = is_passed_on
    if isinstance(terminator, ir.Raise):
        return ir.TryRaise(terminator.exception, loc)
    if isinstance(terminator, ir.StaticRaise):
        return ir.StaticTryRaise(terminator.exc_class, terminator.exc_args, loc)
    if isinstance(terminator, ir.DynamicRaise):
        return ir.DynamicTryRaise(terminator.exc_class, tuple(terminator.exc_args), loc)
    return None


def _to_handler(func_ir: FuncIR, call: Stmt, rest: list[Stmt]) -> list[Any]:
    """The handler expects the values of Python's stack, which are assigned after the call."""
    missing, copies = {call.target.name}, []
    for each in (each for each in rest if isinstance(each, ir.Assign)):
        is_plain = isinstance(each.value, ir.Const | ir.Var)
        if is_plain and getattr(each.value, "name", None) not in missing:
            copies.append(copy(each))
            func_ir._definitions[each.target.name].append(each.value)
        else:
            missing.add(each.target.name)
    if sys.version_info < (3, 11):
        # There, a test for an exception leaves the `try`, and a handler does not. A `raise` has had no test.
        copies += calling(eh.exception_check, func_ir, next(iter(func_ir.blocks.values())))
    return [*copies, ir.Jump(rest[-1].truebr, call.loc)]
