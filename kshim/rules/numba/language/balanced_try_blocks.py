"""An exception is not lost after a `try` statement or a comprehension with an `if`.

Compiled code counts the `try` blocks that it is in, and goes on after a failed call if the count is not zero.
From the bytecode of Python 3.11 and later, Numba makes code that enters more blocks than it leaves, or
fewer. A later call that raises then gives zero or garbage, or misses its handler.

Before::

    try: parse(a)               # raises, and the count stays 1
    except Exception: pass
    return check(a)             # raises, and the function returns

After::

    enter; parse(a); failed = has_raised(); leave
    ...
    return check(a)

Each guarded step enters and leaves by itself, and what a handler passes on is raised again as it was. A
function whose count is right on every path is left alone.

On Python 3.10 the blocks are sound, but an error that is raised in place, as by a division, reaches the
handler without leaving its block. The next `try` then takes it for its own. There, only handlers are changed.
An exception after a `yield` inside `try` is not covered, and on Python 3.12 `try` statements three deep may
stay wrong.

To avoid it: Write a comprehension that has an `if` as a loop. Test for the error in place of a `try`
statement.
"""

import sys
from collections import Counter

from numba.core import ir
from numba.core.unsafe import eh

from kshim.core import journal
from kshim.ir.hints import Block, Blocks, ByteCode, Func, FuncIR, Interpreter, Stmt
from kshim.rules.numba.support import try_steps
from kshim.rules.numba.support.try_blocks import calling, can_raise, handler_of, intrinsics_of, is_call
from kshim.rules.wrapping import around

ID = "balanced-try-blocks"
GROUP = "miscompilation"
BY_RELEASE = False
_STEP = {eh.mark_try_block: 1, eh.end_try_block: -1}


def _is_argument(statement: Stmt) -> bool:
    return isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Arg)


def _ends_guarded_step(statement: Stmt, intrinsics: dict[int, object]) -> bool:
    is_check = is_call(statement) and intrinsics.get(id(statement)) is eh.exception_check
    return is_check or isinstance(statement, ir.TryRaise)


def _is_balanced(blocks: Blocks) -> bool:
    """Whether each block has one count on all paths: above zero if it is guarded, and else zero."""
    depths, waiting = {min(blocks): 0}, [min(blocks)]
    while waiting:
        label = waiting.pop()
        depth, intrinsics, is_guarded = depths[label], intrinsics_of(blocks[label]), False
        for statement in blocks[label].body:
            if _ends_guarded_step(statement, intrinsics):
                is_guarded = True
                if depth <= 0:
                    return False
            elif is_call(statement):
                depth += _STEP.get(intrinsics.get(id(statement)), 0)
        if depth and not is_guarded:
            return False
        for target in blocks[label].terminator.get_targets():
            if target not in depths:
                waiting.append(target)
            if depths.setdefault(target, depth) != depth:
                return False
    return True


def _cannot_fail(statement: Stmt) -> bool:
    """Numba guards each instruction, and most only move a value on Python's stack."""
    moved = ir.Const | ir.Global | ir.FreeVar | ir.Var
    return (
        isinstance(statement, ir.Assign) and statement.target.is_temp and isinstance(statement.value, moved)
    )


def _balance(func_ir: FuncIR, block: Block, is_handler: bool, is_first: bool) -> None:
    intrinsics = intrinsics_of(block)
    body = [statement for statement in block.body if intrinsics.get(id(statement)) not in _STEP]
    end = next((at + 1 for at, statement in enumerate(body) if _ends_guarded_step(statement, intrinsics)), 0)
    # The first block of a `try` may be merged with the code in front, and must then show where that ends.
    if end and (is_first or not all(id(each) in intrinsics or _cannot_fail(each) for each in body[:end])):
        passes_on = isinstance(body[end - 1], ir.TryRaise) and body[end - 1].exception is None
        body[end:end] = calling(eh.end_try_block if passes_on else try_steps.leave, func_ir, block)
        body[:0] = calling(eh.mark_try_block, func_ir, block)
    if is_handler:
        body[:0] = calling(try_steps.leave_if_raised, func_ir, block)
    # Numba takes the instruction that passes an exception on for unreachable, and raises an error of its own.
    if isinstance(body[-1], ir.StaticRaise) and "RERAISE" in str(body[-1].exc_args):
        body[-1:-1] = calling(try_steps.raise_again, func_ir, block)
    block.body = body


def _unguarded(blocks: Blocks, bytecode: ByteCode) -> dict[int, int]:
    """The handler of each block that Python guards and Numba does not.

    Python may list one `try` as several ranges. After a jump from one to the next, as at the end of
    `a and b`, Numba runs one instruction before it notices the range.
    """
    handlers, found = set(map(handler_of, blocks.values())), {}
    for label, block in blocks.items():
        entry, intrinsics = bytecode.find_exception_entry(label), intrinsics_of(block)
        if entry and entry.target in handlers and isinstance(block.terminator, ir.Jump):
            steps = [statement for statement in block.body if id(statement) not in intrinsics]
            if any(map(can_raise, steps)) and not any(isinstance(s, ir.TryRaise) for s in steps):
                found[label] = entry.target
    return found


def _guard(func_ir: FuncIR, block: Block, handler: int) -> None:
    jump, check = block.body.pop(), calling(eh.exception_check, func_ir, block)
    block.body += [*check, ir.Branch(check[-1].target, handler, jump.target, jump.loc)]


def _work_of(block: Block) -> list[Stmt]:
    intrinsics = intrinsics_of(block)
    return [each for each in block.body[:-1] if intrinsics.get(id(each)) is not eh.exception_check]


def _takes_a_reference(moves: list[Stmt]) -> bool:
    """A handler releases only what was held at some check, and a step may leave for it before its own."""
    made = {each.target.name for each in moves}
    return any(isinstance(each.value, ir.Var) and each.value.name not in made for each in moves)


def _drop_idle_checks(blocks: Blocks) -> None:
    """Between two guarded steps, one that only moves values joins the next. Its check is slow to compile."""
    entries = Counter(label for block in blocks.values() for label in block.terminator.get_targets())
    handlers = {label: handler_of(block) for label, block in blocks.items()}

    def next_step(label: int) -> int | None:
        after: int | None = getattr(blocks[label].terminator, "falsebr", None)
        is_alike = after is not None and entries[after] == 1 and handlers[after] == handlers[label]
        return after if is_alike and handlers[label] is not None else None

    for before in sorted(blocks):
        label = next_step(before) if before in blocks else None
        while label is not None and (after := next_step(label)) is not None:
            moves = _work_of(blocks[label])
            if not all(map(_cannot_fail, moves)):
                break
            if not all(map(_cannot_fail, _work_of(blocks[after]))) and _takes_a_reference(moves):
                break
            blocks[label].body = [*moves, *blocks.pop(after).body]


def _rebuild(func_ir: FuncIR, bytecode: ByteCode) -> bool:
    blocks = func_ir.blocks
    unguarded = _unguarded(blocks, bytecode)
    if not unguarded and _is_balanced(blocks):
        return False
    for label, handler in unguarded.items():
        _guard(func_ir, blocks[label], handler)
    handlers = set(map(handler_of, blocks.values()))
    outside = (block for block in blocks.values() if handler_of(block) is None)
    firsts = {min(blocks), *(label for block in outside for label in block.terminator.get_targets())}
    for label, block in blocks.items():
        _balance(func_ir, block, label in handlers, label in firsts)
    _drop_idle_checks(blocks)
    return True


def _leave_in_handlers(func_ir: FuncIR) -> bool:
    blocks = func_ir.blocks
    handlers = sorted({label for label in map(handler_of, blocks.values()) if label is not None})
    for label in handlers:
        blocks[label].body[:0] = calling(try_steps.leave_if_raised, func_ir, blocks[label])
    return bool(handlers)


def _interpret(self: Interpreter, bytecode: ByteCode, *, original: Func) -> object:
    func_ir = original(self, bytecode)
    blocks = func_ir.blocks
    if sys.version_info < (3, 11):
        is_changed = _leave_in_handlers(func_ir)
    else:
        has_try = bytecode.exception_entries and any(map(intrinsics_of, blocks.values()))
        is_changed = has_try and _rebuild(func_ir, bytecode)
    if is_changed:
        entry = blocks[min(blocks)]
        after = max((at + 1 for at, each in enumerate(entry.body) if _is_argument(each)), default=0)
        entry.body[after:after] = calling(try_steps.prepare, func_ir, entry)
        journal.fired(ID)
    return func_ir


CURES = (
    around("numba.core.interpreter:Interpreter.interpret", _interpret),
    around("numba.core.callconv:CPUCallConv.set_static_user_exc", try_steps.unmarking),
)
