"""Add a qualifier to one declared name, whatever else its declaration declares."""

from collections.abc import Collection

from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.statements import can_hoist, hoist
from kshim.ir.opencl.tree import Node, Program, Span, Token


def declared_with(variable: Node) -> list[Node]:
    """The variables of its declaration, itself included."""
    if variable.parent.kind != "DECL_STMT":
        return [variable]
    return [one for one in variable.parent.children if one.kind == "VAR_DECL"]


def bound_to(program: Program, variable: Node) -> list[Node]:
    """The variables that must share a qualifier with this one, since their declaration cannot be split."""
    group = declared_with(variable)
    return [variable] if len(group) == 1 or _split_points(program, group) else group


def qualify(edits: Edits, group: list[Node], chosen: Collection[Node], qualifier: str) -> None:
    """Qualify the `chosen` among one declaration's variables. Of a pointer, that is what it points to."""
    program, first = edits.program, group[0]
    if len(group) == 1 and first.type.is_pointer:
        for name in (child for child in first.children if child.kind == "TYPE_REF" and child.type.is_pointer):
            # A qualifier before this typedef would go to the pointer itself.
            space = "private " if first.type.pointee.is_private else ""
            edits.replace(_spelled(program, name), f"{qualifier} {space}{first.type.pointee.builtin_name} *")
            return
    if first in chosen:
        edits.insert_before(_start(program, first), f"{qualifier} ")
    if all(one in chosen for one in group):
        return
    specifiers, commas = _split_points(program, group) or ("", [])
    for before, variable, comma in zip(group, group[1:], commas, strict=False):
        if (before in chosen) != (variable in chosen):
            gap = "" if program.contents(comma.file)[comma.end : comma.end + 1].isspace() else " "
            edits.replace(comma, f"; {qualifier + ' ' if variable in chosen else ''}{specifiers}{gap}")
    if first.parent.parent.kind == "FOR_STMT":
        hoist(edits, first.parent)


def _start(program: Program, variable: Node) -> Span:
    """Where a qualifier goes. For a type that a macro names, that is before the macro's use."""
    declaration = variable.parent if variable.kind == "VAR_DECL" else variable
    span = program.span(declaration)
    name = program.name_token(variable)
    if name and name.span.file == span.file and span.start < name.span.start < span.end:
        between = program.tokens(Span(span.file, span.start, name.span.start))
        depth = sum((token.text == "(") - (token.text == ")") for token in between)
        if depth == 0 and between[-1].text != ",":
            return span
    return _spelled(program, declaration)


def _spelled(program: Program, node: Node) -> Span:
    token = program.first_token(node)
    if token is None:
        raise Uneditable("a macro pastes its type together")
    return token.span


def _split_points(program: Program, group: list[Node]) -> tuple[str, list[Span]] | None:
    """The specifiers, and the comma before each later declarator; None if they are not plainly written."""
    statement = group[0].parent
    names = [program.name_token(one) for one in group]
    span = program.span(statement)
    if len(statement.children) > len(group) or not all(name and _within(name, span) for name in names):
        return None
    if statement.parent.kind == "FOR_STMT" and not can_hoist(program, statement):
        return None
    tokens = program.tokens(span)
    commas, depth = [], 0
    for token in tokens:
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        commas += [token.span] if token.text == "," and depth == 0 else []
    if len(commas) != len(group) - 1 or any(token.text == "#" for token in tokens):
        return None
    specifiers = [token.text for token in tokens[: tokens.index(names[0])]]  # type: ignore[arg-type]
    specifiers = specifiers[: specifiers.index("*")] if "*" in specifiers else specifiers
    while specifiers[-1:] == ["("]:
        specifiers.pop()
    return (" ".join(specifiers), commas) if specifiers else None


def _within(token: Token, span: Span) -> bool:
    return token.span.file == span.file and span.start <= token.span.start < span.end
