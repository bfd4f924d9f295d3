"""Inline chosen calls. LLVM's inliner cannot be held to one call, or to one function."""

from collections.abc import Mapping, Sequence

from kshim.ir.llvm import operands as op
from kshim.ir.llvm.editor import Editor, rename
from kshim.ir.llvm.reader import Block, Function, Instruction
from kshim.ir.llvm.tokens import closing, join, split

INSTRUCTION_LIMIT = 2000

_BARRED_HEADERS = {"...", "weak", "linkonce", "personality", "inalloca", "preallocated"}


def can_inline(callee: Function) -> bool:
    body = list(callee.instructions)
    return (
        len(body) <= INSTRUCTION_LIMIT
        and not _BARRED_HEADERS.intersection(callee.header)
        and any(one.opcode == "ret" for one in body)
        and not any(one.opcode in ("indirectbr", "callbr") or callee.name in one.tokens for one in body)
        and all(
            one.block is callee.blocks[0] and op.allocated(one)[1] for one in body if one.opcode == "alloca"
        )
    )


def inline(caller: Function, calls: Mapping[Instruction, Function]) -> Function:
    editor = Editor(caller)
    last_part: dict[str, str] = {}
    for site in sorted(calls, key=lambda one: one.start):
        last_part[site.block.name] = _expand(editor, site, calls[site])
    # Edges out of a block that was split now leave from its last part.
    for phi in (one for one in caller.instructions if one.opcode == "phi"):
        of, pairs = op.incoming(phi)
        if any(block in last_part for _, block in pairs):
            listed = ", ".join(f"[ {value}, {last_part.get(block, block)} ]" for value, block in pairs)
            editor.replace(phi, " ".join([f"{phi.result} = phi", *op.flags(phi), f"{of} {listed}"]))
    return editor.apply()


def _expand(editor: Editor, site: Instruction, callee: Function) -> str:
    """Put the callee's body at the call, and return the label of what follows it."""
    entry = editor.function.blocks[0].first
    names = {name: editor.fresh() for name in (*(block.name for block in callee.blocks), *callee.definitions)}
    lines: list[str] = []
    for parameter, argument in zip(callee.parameters, op.call(site)[1], strict=True):
        names[parameter] = argument.value
        if "byval" in argument.attributes:
            at = argument.attributes.index("byval") + 1
            of = join(argument.attributes[at + 1 : closing(argument.attributes, at)])
            names[parameter], copy = editor.fresh(), editor.fresh()
            editor.insert_before(entry, f"{names[parameter]} = alloca {of}, align 16")
            lines.append(f"{copy} = load {of}, {argument}, align 1")
            lines.append(f"store {of} {copy}, {argument.type} {names[parameter]}, align 1")

    after = editor.fresh()
    place = op.metadata(site).get("!dbg")
    returns: list[tuple[op.Operand, Block]] = []
    lines.append(f"br label {names[callee.blocks[0].name]}")
    for block in callee.blocks:
        lines.append(f"{names[block.name][1:]}:")
        for one in block.instructions:
            if one.opcode == "ret":
                returns += [(op.typed(one)[0], block)] if site.result else []
                lines.append(f"br label {after}")
            elif one.opcode == "alloca":
                editor.insert_before(entry, rename(callee, _bare(one), names))
            elif not op.is_annotation(one) and not _declares_scope(one.tokens):
                located = f", !dbg {place}" if place and one.opcode == "call" else ""
                lines.append(rename(callee, _bare(one), names) + located)
    lines.append(f"{after[1:]}:")
    if site.result:
        pairs = [
            f"[ {names.get(value.value, value.value)}, {names[block.name]} ]" for value, block in returns
        ]
        result = editor.fresh()
        lines.append(f"{result} = phi {returns[0][0].type} {', '.join(pairs)}")
        editor.substitute(site.result, result)
    editor.replace(site, *lines)
    return after


def _declares_scope(tokens: Sequence[str]) -> bool:
    return "@llvm.experimental.noalias.scope.decl" in tokens


def _bare(one: Instruction) -> str:
    """Without `tail` and metadata, whose promises held only within the callee."""
    rest = ", ".join(join(part) for part in split(one.tokens) if part[0][0] != "!")
    return f"{one.result} = {one.opcode} {rest}" if one.result else f"{one.opcode} {rest}"
