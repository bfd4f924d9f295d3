"""Let a lowered function promise LLVM distinct arrays only after testing that they are."""

import copy
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import reduce
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, ir_utils
from numba.core.callconv import RETCODE_NONE, RETCODE_OK

from kshim.ir.numba import bounds


@dataclass(frozen=True)
class Promise:
    """What must hold of a function's array arguments, by name, for `noalias` to be true of them."""

    apart: dict[tuple[str, str], bool]
    """Pairs that must not meet, and whether being the very same view will do as well."""
    twins: dict[str, str]
    """Arguments that should start at the address of another, which then stands in for theirs."""
    segments: dict[str, set[str]]
    """The flag of each segment of the body, in order, and the variables that it uses."""
    usual: bool
    """Whether nothing suggests that the test will fail."""

    def segment(self, flag: str) -> "Promise":
        """The part that matters while one segment runs alone."""
        used = self.segments[flag]
        firsts = [self.twins.get(name, name) for name in used]
        apart = {pair: same for pair, same in self.apart.items() if used.issuperset(pair)}
        twins = {
            name: first for name, first in self.twins.items() if name in used and firsts.count(first) > 1
        }
        return Promise(apart, twins, self.segments, self.usual)


def lower_checked(lowerer: Any, fndesc: Any, lower: Callable[[Any], None], promise: Promise) -> None:
    """Lower the body once, and have LLVM inline it under `noalias` behind a test of the promise.

    If the body has segments and they cannot all run at once, each that is due runs on its own.
    """
    lower(_described(fndesc, "_body", noalias=False))
    body = lowerer.function
    body.linkage = "internal"
    if promise.usual and "optnone" not in body.attributes:
        # It runs as it stands only on arrays that overlap, so time spent on vectorising it would be lost.
        body.attributes.add("optsize")

    entry = _Function(lowerer, fndesc, "", noalias=False)
    builder, flags = entry.builder, list(promise.segments)

    def call_promised(suffix: str, kept: Promise, running: Collection[str], inline: str) -> Any:
        promised = _Function(lowerer, fndesc, suffix, noalias=True)
        promised.function.linkage = "internal"
        promised.builder.ret(promised.call(body, flags, running, kept.twins, "alwaysinline"))
        return builder.call(promised.function, entry.function.args, attrs=(inline,))

    together = reduce(builder.and_, map(entry.value, flags), entry.keeps(promise))
    with builder.if_then(together, likely=True):
        builder.ret(call_promised("_apart", promise, flags, "alwaysinline"))
    for number, flag in enumerate(flags):
        part = promise.segment(flag)
        with builder.if_then(entry.value(flag)), builder.if_else(entry.keeps(part)) as (kept, broken):
            with kept:
                entry.return_failure(call_promised(f"_segment{number}", part, [flag], "noinline"))
            with broken:
                entry.return_failure(entry.call(body, flags, [flag], {}, "noinline"))
    builder.ret(RETCODE_NONE if flags else entry.call(body, [], [], {}, "noinline"))


def _described(fndesc: Any, suffix: str, noalias: bool) -> Any:
    other = copy.copy(fndesc)
    other.mangled_name, other.noalias = fndesc.mangled_name + suffix, noalias
    return other


class _Function:
    """A new function with the body's signature."""

    def __init__(self, lowerer: Any, fndesc: Any, suffix: str, noalias: bool) -> None:
        self._context, self._fndesc = lowerer.context, fndesc
        self.function = self._context.declare_function(lowerer.module, _described(fndesc, suffix, noalias))
        self.builder = llvm.IRBuilder(self.function.append_basic_block())
        self._values = self._context.call_conv.decode_arguments(self.builder, fndesc.argtypes, self.function)

    def value(self, name: str) -> Any:
        return self._values[self._position(name)]

    def keeps(self, promise: Promise) -> Any:
        b, window = self.builder, self._window
        tests = [
            b.not_(bounds.interfere(window(x), window(y), same)) for (x, y), same in promise.apart.items()
        ]
        tests += [
            b.icmp_unsigned("==", window(x).address, window(y).address) for x, y in promise.twins.items()
        ]
        return reduce(b.and_, tests, cgutils.true_bit)

    def call(
        self, body: Any, flags: list[str], running: Collection[str], twins: dict[str, str], inline: str
    ) -> Any:
        values = list(self._values)
        for flag in flags:
            values[self._position(flag)] = cgutils.bool_t(flag in running)
        for name, first in twins.items():
            twin = self._window(name).array
            twin.data = self._window(first).array.data
            values[self._position(name)] = twin._getvalue()
        unpacked = self._context.get_arg_packer(self._fndesc.argtypes).as_arguments(self.builder, values)
        return self.builder.call(body, [*self.function.args[: -len(unpacked)], *unpacked], attrs=(inline,))

    def return_failure(self, status: Any) -> None:
        failed = [self.builder.icmp_signed("!=", status, fine) for fine in (RETCODE_OK, RETCODE_NONE)]
        with self.builder.if_then(self.builder.and_(*failed), likely=False):
            self.builder.ret(status)

    def _position(self, name: str) -> int:
        return int(self._fndesc.args.index(ir_utils.legalize_names([name])[name]))

    def _window(self, name: str) -> bounds.Window:
        return bounds.Window(
            self._context, self.builder, self._fndesc.argtypes[self._position(name)], self.value(name)
        )
