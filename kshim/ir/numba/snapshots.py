"""Make a statement or a parallel loop read an array as it was before it began to write."""

from typing import Any

from numba.core import ir, ir_utils

from kshim.ir.numba import calls
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter
from kshim.ir.numba.overlap_calls import unshared_function


def emit(
    state: Any, source: Any, target: Any, itemwise: bool, ordered: bool = False
) -> tuple[Any, list[Any]]:
    """A variable to read in place of `source`, and the statements that set it."""
    function = unshared_function(itemwise, ordered)
    state.typingctx.refresh()
    emitter = Emitter(state.typingctx, state.typemap, state.calltypes, source)
    return emitter.call(function, [source, target]), emitter.body


def take(state: Any, reader: Any, writer: Any, source: str, target: str, itemwise: bool) -> str:
    """Point `reader`'s body at a copy of `source`, made before `writer` runs and only if it meets `target`.

    Returns the variable that the body now reads.
    """
    operands = [ir.Var(writer.init_block.scope, name, writer.loc) for name in (source, target)]
    copy, statements = emit(state, operands[0], operands[1], itemwise)
    writer.init_block.body = [*writer.init_block.body, *statements]
    ir_utils.replace_vars(reader.loop_body, {source: copy})
    return str(copy.name)


def is_snapshot(code: Code, statement: Any) -> bool:
    call = expression(statement, "call")
    return bool(call and getattr(calls.global_value(code, call.func.name), "returns_first_or_copy", False))


def history(code: Code, name: str) -> tuple[str, list[str]]:
    """The array that a variable is a snapshot of, or itself, and the targets that it is already safe from."""
    targets = []
    while is_snapshot(code, definition := code.definition(name)):
        name, target = (arg.name for arg in definition.value.args)
        targets.append(target)
    return name, targets
