"""Lower a function once, and have LLVM make two versions of it: a fast one, and one for arrays that overlap.

A test of the arguments chooses between them. The fast version is the code that Numba makes alone. The
careful one stays out of line. It is optimised only for size, so that it costs little to compile, unless a
rule or the call that is being compiled says that it will be used.
"""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, ir, types

from kshim.ir.hints import Builder, Context, Descriptor, LLVMFunction, Lower, Stmt, Value
from kshim.ir.notes import Note
from kshim.ir.numba.roots import Root
from kshim.memory import overlap, routines
from kshim.memory.generated import View
from kshim.memory.routines import Walk
from kshim.memory.words import Word, any_of
from kshim.rules.numba.support import first_call
from kshim.rules.numba.support.launchers import is_loop_kernel, note_careful_version

_flag = Note[Value]("careful")


@dataclass
class Assumptions:
    """What the fast version may take for granted, and what it may not."""

    apart: dict[tuple[Root, Root], Walk] = field(default_factory=dict)
    """Arrays among the arguments that do not interfere."""
    values: Mapping[str, int] = field(default_factory=dict)
    """Arguments that have a known value."""
    not_distinct: Collection[str] = ()
    """Arguments that must not be `noalias` even there."""
    outer_counters: Collection[str] = ()
    """Knowing these, LLVM would test whole arrays for overlap in the careful version, and not single rows."""
    often_broken: bool = False
    """Whether right programs commonly need the careful version, as for two views of one array."""
    skipped: list[Any] = field(default_factory=list)
    """Statements that get `is_careful` to tell them whether their own test is needed."""

    def add(self, one: Root, other: Root, walk: Walk) -> None:
        pair = min(one, other), max(one, other)
        self.apart[pair] = min(walk, self.apart.get(pair, walk))


def is_careful(builder: Builder) -> Word:
    """For a statement that is being lowered: false where the function's own test has settled its overlap."""
    return Word(builder, _flag.get(builder) or cgutils.true_bit)


def lower(
    lowerer: Lower, fndesc: Descriptor, lower_body: Callable[[Any], None], assumed: Assumptions
) -> None:
    """`lower_body` lowers the function's statements as the function that it is given."""
    if not (assumed.apart or assumed.values):
        lower_body(fndesc)
        if assumed.not_distinct:
            _Function(lowerer.context, fndesc, lowerer.function).withdraw_noalias(assumed.not_distinct)
        return

    def declare(variant: Descriptor) -> _Function:
        return _Function(lowerer.context, fndesc, lowerer.context.declare_function(lowerer.module, variant))

    is_expected = assumed.often_broken or first_call.has_overlap()
    hidden = assumed.outer_counters if is_expected else ()
    body = _lower_with_flag(lowerer, fndesc, lower_body, assumed.skipped, hidden)
    fast = declare(_variant(fndesc, "_fast", fndesc.noalias))
    fast.withdraw_noalias(assumed.not_distinct)
    fast.return_from(body, assumed.values, is_careful=False)
    body.linkage = fast.function.linkage = "internal"

    careful = declare(_variant(fndesc, "_careful"))
    careful.function.attributes.add("noinline")
    # Two functions cannot share their debug information.
    if is_expected and not body.metadata:
        careful.return_from(_Unmarked(body), {}, is_careful=True)
    else:
        careful.return_from(body, {}, is_careful=True)
        # The first also keeps the vectoriser from loops that are marked parallel for the fast version.
        for attribute in ("noimplicitfloat", "optsize"):
            careful.function.attributes.add(attribute)
    if is_loop_kernel(fndesc):
        note_careful_version(lowerer.library, careful.function.name)

    entry = declare(_variant(fndesc, "") if fndesc.noalias else fndesc)
    with entry.breaks(assumed).then(likely=False):
        entry.builder.ret(entry.builder.call(careful.function, entry.function.args))
    # Inlined by force, it could lose its `noalias` before LLVM has made use of it.
    entry.builder.ret(entry.builder.call(fast.function, entry.function.args))


def _variant(fndesc: Descriptor, suffix: str, noalias: bool = False) -> Any:
    other = copy.copy(fndesc)
    other.mangled_name, other.noalias, other.inline = fndesc.mangled_name + suffix, noalias, False
    return other


def _lower_with_flag(
    lowerer: Lower,
    fndesc: Descriptor,
    lower_body: Callable[[Any], None],
    skipped: list[Stmt],
    hidden: Collection[str],
) -> Any:
    """The body, with one more parameter at its end that says which version it is."""
    flagged = _variant(fndesc, "_body")
    flagged.args, flagged.argtypes = (*fndesc.args, "kshim_careful"), (*fndesc.argtypes, types.boolean)
    lower_inst, chosen = lowerer.lower_inst, set(map(id, skipped))

    def extract_function_arguments() -> Any:
        lowerer.fnargs = lowerer.call_conv.decode_arguments(
            lowerer.builder, flagged.argtypes, lowerer.function
        )
        return lowerer.fnargs

    def lower_with_flag(statement: Stmt) -> None:
        _flag[lowerer.builder] = lowerer.fnargs[-1] if id(statement) in chosen else cgutils.true_bit
        lower_inst(statement)
        if isinstance(statement, ir.Assign) and (name := statement.target.name) in hidden:
            lowerer.storevar(_opaque_if(lowerer.builder, lowerer.fnargs[-1], lowerer.loadvar(name)), name)

    lowerer.extract_function_arguments, lowerer.lower_inst = extract_function_arguments, lower_with_flag
    lower_body(flagged)
    return lowerer.function


def _opaque_if(builder: Builder, condition: Value, value: Value) -> Value:
    """The same integer, of which LLVM then knows nothing."""
    slot = cgutils.alloca_once_value(builder, value)
    with builder.if_then(condition):
        builder.store(
            builder.asm(llvm.FunctionType(value.type, [value.type]), "", "=r,0", [value], False), slot
        )
    return builder.load(slot)


class _Unmarked(llvm.Function):
    """A function with the blocks of another, in which no loop is marked parallel."""

    def __init__(self, other: LLVMFunction) -> None:
        super().__init__(other.module, other.ftype, f"{other.name}_unmarked")
        self.args, self.blocks, self.linkage = other.args, other.blocks, other.linkage

    def descr_body(self, buf: list[str]) -> None:
        lines: list[str] = []
        super().descr_body(lines)
        for line in lines:
            instruction, mark, _ = line.partition(", !llvm.loop ")
            buf.append(f"{instruction}\n" if mark else line)


class _Function:
    """An LLVM function with the signature of the one that is being lowered."""

    def __init__(self, context: Context, fndesc: Descriptor, function: LLVMFunction) -> None:
        self._context, self._fndesc, self.function = context, fndesc, function
        # An array is passed as its fields, one argument each.
        given = iter(context.call_conv.get_arguments(function))
        self._arguments = {
            name: [next(given) for _ in context.get_arg_packer([kind]).argument_types]
            for name, kind in zip(fndesc.args, fndesc.argtypes, strict=True)
        }

    @cached_property
    def builder(self) -> Any:
        return llvm.IRBuilder(self.function.append_basic_block())

    def withdraw_noalias(self, names: Collection[str]) -> None:
        for argument in (argument for name in names for argument in self._arguments.get(name, ())):
            argument.attributes.discard("noalias")

    def breaks(self, assumed: Assumptions) -> Word:
        broken = [
            Word(self.builder, self._arguments[n][0]).differs(value) for n, value in assumed.values.items()
        ]
        if assumed.apart:
            routines.link(self._context)
            roots = sorted({root for pair in assumed.apart for root in pair})
            pairs = [
                (roots.index(one), roots.index(other), walk) for (one, other), walk in assumed.apart.items()
            ]
            broken.append(overlap.any_interferes([*map(self._view, roots)], pairs))
        return any_of(self.builder, broken)

    def _view(self, root: Root) -> View:
        position, *path = root
        kind, fields = self._fndesc.argtypes[position], self._arguments[self._fndesc.args[position]]
        (value,) = self._context.get_arg_packer([kind]).from_arguments(self.builder, fields)
        for step in path:
            kind, value = kind[step], self.builder.extract_value(value, step)
        return View.of(self._context, self.builder, kind, value)

    def return_from(self, body: LLVMFunction, known: Mapping[str, int], is_careful: bool) -> None:
        values = {id(self._arguments[name][0]): value for name, value in known.items()}
        arguments = [a.type(values[id(a)]) if id(a) in values else a for a in self.function.args]
        flag = body.args[-1].type(int(is_careful))
        self.builder.ret(self.builder.call(body, [*arguments, flag], attrs=("alwaysinline",)))
