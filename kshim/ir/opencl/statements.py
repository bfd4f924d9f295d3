"""Edits that add statements round a loop."""

from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.tree import Node, Program, Span

_LABELLED = ("LABEL_STMT", "CASE_STMT", "DEFAULT_STMT", "UNEXPOSED_STMT")


def append_statement(edits: Edits, loop: Node, text: str) -> None:
    """Put a statement straight after a loop, adding braces if the loop is another statement's body."""
    program = edits.program
    has_pragma = loop.parent.kind == "UNEXPOSED_STMT"
    is_in_block = (loop.parent if has_pragma else loop).parent.kind == "COMPOUND_STMT"
    end = statement_end(program, loop)
    if end is None or (not is_in_block and (has_pragma or program.starts_in_macro(loop))):
        raise Uneditable(f"nothing can be put after the loop on line {program.line(loop)}")
    if not is_in_block:
        edits.insert_before(program.span(loop), "{ ")
    edits.insert_after(end, f" {text}" if is_in_block else f" {text} }}")


def jump_span(program: Program, jump: Node) -> Span:
    """Where a `goto` or `return` is written, which may be in a macro that is used once."""
    if not program.starts_in_macro(jump):
        return program.span(jump)
    tokens = program.macro_tokens(jump)
    texts = [token.text for token in tokens]
    if ";" not in texts:
        raise Uneditable("a macro spells a jump out of its loop, and is used again or lacks the semicolon")
    return Span(tokens[0].span.file, tokens[0].span.start, tokens[texts.index(";") - 1].span.end)


def can_hoist(program: Program, declaration: Node) -> bool:
    loop = declaration.parent
    # `#pragma unroll` must stand straight before its loop.
    if loop.parent.kind == "UNEXPOSED_STMT" or program.starts_in_macro(loop):
        return False
    return statement_end(program, loop) is not None


def statement_end(program: Program, statement: Node) -> Span | None:
    """The closing brace or semicolon, which libclang leaves out of some statements' ranges."""
    span = program.span(statement)
    contents = program.contents(span.file)
    last = statement
    while last.kind in ("FOR_STMT", "WHILE_STMT", "IF_STMT", "SWITCH_STMT", *_LABELLED):
        last = last.children[-1]
    if last.kind == "COMPOUND_STMT" and program.starts_in_macro(last):
        depth = 0
        for token in program.macro_tokens(last):
            depth += (token.text == "{") - (token.text == "}")
            if depth == 0:
                return token.span
        return None
    if last.kind in ("COMPOUND_STMT", "NULL_STMT", "DECL_STMT"):
        return span if contents[span.end - 1 : span.end] in (b"}", b";") else None
    following = program.tokens(Span(span.file, span.end, min(span.end + 200, len(contents))))
    return following[0].span if following and following[0].text == ";" else None


def hoist(edits: Edits, declaration: Node) -> None:
    """`for (a; b; c; d) s` is not C, so it becomes `{ a; b; for (; c; d) s }`."""
    program, loop = edits.program, declaration.parent
    whole, own = program.span(loop), program.span(declaration)
    edits.replace(Span(whole.file, whole.start, own.start), "{ ")
    edits.insert_after(own, " for (;")
    end = statement_end(program, loop) or whole
    # Nested loops may end at one place, and equal edits count once.
    edits.insert_after(end, " }", key=loop)
