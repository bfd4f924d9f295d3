"""Make the endangered stores of an OpenCL C program volatile."""

from functools import partial

from kshim.ir.opencl.accesses import Access
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.edits import Uneditable
from kshim.ir.opencl.fields import leaves
from kshim.ir.opencl.tree import Node, Program, Span
from kshim.ir.opencl.types import CType
from kshim.rules.drivers.support import volatile
from kshim.rules.drivers.support.builtin_calls import qualifier
from kshim.rules.drivers.support.narrow_stores import c_uses
from kshim.rules.drivers.support.narrow_stores.c_runs import alignment, overwritten, words
from kshim.rules.drivers.support.narrow_stores.choice import Use, endangered

_WORDS = {8: "ulong", 4: "uint", 2: "ushort", 1: "uchar"}
_LARGEST = 256
"""A larger struct is not taken apart by the compiler either."""


def changes(program: Program) -> list[Change]:
    uses = c_uses.uses(program)
    dead = overwritten(program, uses)
    stores = [one for one in endangered(uses) if not (one in dead or _is_staging(program, one))]
    runs = list(words(program, uses, {one for one in stores if not _has_directive(program, one)}))
    joined = {use.site for run in runs for use in run}
    found = [Change(run[0].site.node, "the store", partial(_join, run)) for run in runs]
    return found + [
        Change(one.node, "the store", partial(_protect, one)) for one in stores if one not in joined
    ]


def _has_directive(program: Program, store: Access) -> bool:
    return "#" in program.text(program.span(store.write or store.node))


def _is_staging(program: Program, store: Access) -> bool:
    return program.function_of(store.node).name.startswith("kshim_vstore")


def _protect(store: Access, writer: Writer) -> None:
    node = store.node
    if store.pointer:
        _redirect(node, store.pointer, writer)
    elif node.kind == "VAR_DECL":
        _initialise(node, writer)
    elif volatile.packed_holder(node):
        volatile.make_volatile(node, writer)
    elif store.write and _is_plain(node.type):
        _assign_in_words(store, store.write, writer)
    else:
        volatile.make_volatile(node, writer)


def _is_plain(of: CType) -> bool:
    """Whether it is a small struct or array of numbers."""
    try:
        return of.is_aggregate and of.size <= _LARGEST and bool(list(leaves(of)))
    except Uneditable:
        return False


def _word(width: int, alignment: int, writer: Writer) -> str:
    name = f"kshim_word{width}_{min(width, alignment)}"
    attributes = f"may_alias, aligned({min(width, alignment)})"
    writer.edits.prepend(f"typedef {_WORDS[width]} __attribute__(({attributes})) {name};")
    return name


def _copies(target: str, space: str, source: str, of: CType, writer: Writer, widest: int = 4) -> str:
    """In words. Were they not volatile, LLVM could make vectors of narrow lanes of them again."""
    copies, done = [], 0
    while done < of.size:
        width = next(one for one in _WORDS if one <= min(of.size - done, widest))
        word, at = _word(width, of.alignment, writer), done // width
        copies.append(
            f"((volatile {qualifier(space)}{word} *){target})[{at}] = ((__private {word} *)&{source})[{at}];"
        )
        done += width
    return " ".join(copies)


def _join(run: list[Use[Access]], writer: Writer) -> None:
    """The stores fill one variable, and the last of them stores that."""
    program, start = writer.program, min(use.offset for use in run)
    joined, to = (f"kshim_{name}{run[0].site.node.index}" for name in ("joined", "to"))
    writer.declare(program.function_of(run[0].site.node), f"uint {joined};")
    for use in run:
        place, write, shift = use.site.node, use.site.write or use.site.node, use.offset - start
        left, right = (writer.span(side) for side in write.children)
        bits = f"(uint)as_{_WORDS[use.size]}(({place.type.builtin_name})("
        value = f"{joined} {'=' if use is run[0] else '|='} {bits}"
        if use is not run[-1]:
            writer.edits.replace(Span(left.file, left.start, right.start), value)
            writer.wrap(write, "", f")) << {8 * shift}")
            continue
        space = qualifier(use.site.space)
        word = _word(sum(one.size for one in run), alignment(place, shift), writer)
        store = f"*(volatile {space}{word} *)(({space}uchar *){to} - {shift}) = {joined};"
        writer.wrap(write, f"({{ __auto_type {to} = &", f")) << {8 * shift}; {store} }})")
        writer.edits.replace(Span(left.file, left.end, right.start), f"; {value}")


def _assign_in_words(store: Access, write: Node, writer: Writer) -> None:
    """A volatile copy of the whole would force its source into memory, with narrow stores of its own."""
    left, right = (writer.span(side) for side in write.children)
    to, value = f"kshim_to{write.index}", f"kshim_value{write.index}"
    result = (
        ""
        if write.parent.kind == "COMPOUND_STMT" and write.parent.parent.kind != "StmtExpr"
        else f" {value};"
    )
    # Eight bytes take fewer instructions to copy from an array, and more to put together.
    is_long = write.children[1].inner.kind == "ARRAY_SUBSCRIPT_EXPR" and store.node.type.alignment >= 8
    copies = _copies(to, store.space, value, store.node.type, writer, 8 if is_long else 4)
    writer.wrap(write, f"({{ __auto_type {to} = &", f"); {copies}{result} }})")
    writer.edits.replace(Span(left.file, left.end, right.start), f"; __auto_type {value} = (")


def _initialise(variable: Node, writer: Writer) -> None:
    """The first value goes to a variable that stays in registers, and from there in words."""
    statement = variable.parent
    name = writer.program.name_token(variable)
    is_last = statement.children[-1] is variable and statement.parent.kind == "COMPOUND_STMT"
    if not (_is_plain(variable.type) and name and is_last) or variable.type.is_const:
        raise Uneditable("its first value cannot be stored part by part")
    writer.check(name.span)
    first = f"kshim_first_{variable.name}"
    writer.edits.replace(name.span, first)
    copies = _copies(f"&{variable.name}", "private", first, variable.type, writer)
    writer.edits.insert_after(writer.statement(statement), f" __typeof__({first}) {variable.name}; {copies}")


def _redirect(call: Node, pointer: Node, writer: Writer) -> None:
    """`vstore` takes no volatile pointer, so a helper stores each lane."""
    value, target = call.children[1].type, pointer.type.pointee
    lanes = value.count if value.kind == "EXTVECTOR" else 1
    step = 4 if lanes == 3 and call.name.startswith("vstorea") else lanes
    space = "" if target.space == "generic" else f"__{target.space} "
    bits = "uchar" if target.size == 1 else "ushort"
    name = f"kshim_{call.name}_{value.builtin_name}_{target.space}"
    if "half" in call.name:
        staged = f"{call.name}(kshim_v, 0, (half *)kshim_lanes);"
    elif target.kind == "HALF":
        raise Uneditable("it stores a vector of halves")
    else:
        staged = f"{call.name}(kshim_v, 0, ({target.builtin_name} *)kshim_lanes);"
    stores = "".join(f" kshim_to[{lane}] = kshim_lanes[{lane}];" for lane in range(lanes))
    writer.define(
        f"void {name}({value.builtin_name} kshim_v, size_t kshim_at, {space}void *kshim_p) {{\n"
        f"  {bits} kshim_lanes[{step}] __attribute__((aligned(32))); {staged}\n"
        f"  volatile {space}{bits} *kshim_to = (volatile {space}{bits} *)kshim_p + {step} * kshim_at;\n"
        f" {stores}\n}}"
    )
    writer.edits.replace(writer.span(call.children[0].inner), name)
