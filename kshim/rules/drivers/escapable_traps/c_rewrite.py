"""Find the places from which a work-item can never go on."""

from collections.abc import Iterator
from functools import partial

from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.divergence import loop_body, owner_of
from kshim.ir.opencl.tree import LOOPS, Node, Program
from kshim.ir.opencl.uses import assignment, is_addressed, root

_TRUE = "(volatile int){1}"
_TRAPS = ("__builtin_trap", "__builtin_unreachable")


def changes(program: Program) -> Iterator[Change]:
    for node in program.nodes:
        if node.kind in LOOPS and _is_endless(program, node):
            yield Change(node, "the endless loop", partial(_open_loop, node))
        elif node.kind == "GOTO_STMT" and _spins(program, node):
            yield Change(node, "the endless loop", partial(_open_jump, node))
        elif node.kind == "CALL_EXPR" and node.name in _TRAPS and node.parent.kind != "CONDITIONAL_OPERATOR":
            yield Change(node, "the trap", partial(_open_call, node))


def _is_endless(program: Program, loop: Node) -> bool:
    """Whether nothing in the loop can end it, once it has begun a second round."""
    condition = program.loop_condition(loop)
    if condition and not _stays(program, condition, loop):
        return False
    if condition and condition.constant == 0:
        return False
    return not any(_leaves(program, node, loop) for node in program.inside(loop_body(loop)))


def _stays(program: Program, condition: Node, loop: Node) -> bool:
    """Whether the loop changes nothing that its condition reads."""
    reads_memory = False
    for node in program.inside(condition):
        is_call = node.kind == "CALL_EXPR" and (program.target(node) or not node.name.startswith("get_"))
        if node.kind == "DECL_REF_EXPR" and (variable := program.target(node)):
            if any(loop.contains(use) and _may_write(use) for use in program.uses[variable]):
                return False
            has_parts = not variable.type.builtin_name or variable.type.kind == "EXTVECTOR"
            reads_memory |= has_parts or any(map(is_addressed, program.uses[variable]))
        if is_call or (node.kind.endswith(("_EXPR", "_OPERATOR")) and node.type.is_volatile):
            return False
    return not reads_memory or not any(_writes_memory(program, node) for node in program.inside(loop))


def _may_write(use: Node) -> bool:
    write = assignment(use)
    if write is None:
        return False
    # What the head of a `for` sets first is not set again.
    loop = write.parent
    is_start = loop.kind == "FOR_STMT" and len(loop.children) > 2 and write is loop.children[0]
    return not (is_start and write.operator == "=")


def _writes_memory(program: Program, node: Node) -> bool:
    if node.kind == "CALL_EXPR":
        return not node.name.startswith("get_")
    is_write = bool(node.children) and assignment(node.children[0]) is node
    return is_write and (
        node.children[0].inner.kind != "DECL_REF_EXPR" or root(program, node.children[0]) is None
    )


def _leaves(program: Program, node: Node, loop: Node) -> bool:
    if node.kind == "GOTO_STMT":
        return not loop.contains(program.label(node))
    return node.kind == "RETURN_STMT" or (node.kind == "BREAK_STMT" and owner_of(node) is loop)


def _spins(program: Program, goto: Node) -> bool:
    """Whether it goes back, under no condition, over code with no other jump."""
    label = program.label(goto)
    is_plain = goto.parent is label or goto.parent is label.parent or goto.parent.parent is label
    if label.index > goto.index or not is_plain or goto.parent.kind == "IF_STMT":
        return False
    others = program.nodes[label.index : goto.index]
    return not any(
        node.kind in ("GOTO_STMT", "RETURN_STMT", "BREAK_STMT", "CONTINUE_STMT") for node in others
    )


def _open_loop(loop: Node, writer: Writer) -> None:
    _allow_way_out(loop, writer)
    if condition := writer.program.loop_condition(loop):
        writer.wrap(condition, "(volatile int){!!(", ")}")
    else:
        writer.edits.insert_after(writer.loop_head(loop)[2].span, f" {_TRUE}")


def _open_jump(goto: Node, writer: Writer) -> None:
    _allow_way_out(goto, writer)
    writer.edits.wrap(writer.statement(goto), f"{{ if ({_TRUE}) ", " }")


def _open_call(call: Node, writer: Writer) -> None:
    """A trap must still stop the process. A debugger's trap does, and the compiler takes it to return."""
    _allow_way_out(call, writer)
    stop = "__builtin_debugtrap(); " * (call.name == "__builtin_trap")
    writer.edits.replace(writer.span(call), f"({{ while ({_TRUE}) {{ {stop}}} }})")


def _allow_way_out(node: Node, writer: Writer) -> None:
    """The compiler now sees a way to the function's end, and would warn if there should be none."""
    function = writer.program.function_of(node)
    if function.result_type.kind != "VOID":
        writer.edits.prepend('#pragma clang diagnostic ignored "-Wreturn-type"')
    if not writer.program.is_kernel(function):
        writer.edits.prepend('#pragma clang diagnostic ignored "-Winvalid-noreturn"')
