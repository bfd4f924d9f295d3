"""Lower a parallel loop's function by a plan: as one version, or as a fast one and a careful one."""

import copy
from collections.abc import Callable
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils

from kshim.memory import overlap, routines
from kshim.memory.generated import View
from kshim.memory.words import Word
from kshim.rules.numba.dataflow.checked_noalias import parallel_loops
from kshim.rules.numba.dataflow.checked_noalias.plan import Plan
from kshim.rules.numba.support import segment_mask


def lower(lowerer: Any, fndesc: Any, lower_body: Callable[[Any], None], plan: Plan, mask: str | None) -> None:
    """`mask` is the parameter that chooses segments, if the loop has them."""
    if not plan.tests and mask is None:
        with parallel_loops.marking(lowerer, plan):
            lower_body(fndesc)
        return _withdraw_noalias(lowerer, fndesc, lowerer.function, plan)

    with parallel_loops.marking(lowerer, plan):
        lower_body(_variant(fndesc, "_body", noalias=False))
    body = lowerer.function
    body.linkage = "internal"

    fast = _Function(lowerer, _variant(fndesc, "_fast", fndesc.noalias))
    _withdraw_noalias(lowerer, fndesc, fast.function, plan)
    fast.return_from(body, "alwaysinline", {mask: cgutils.intp_t(segment_mask.ALL)} if mask else {})

    # It runs only on arrays that overlap, where the loops that are marked parallel may not be.
    careful = _Function(lowerer, _variant(fndesc, "_careful", noalias=False))
    careful.return_from(body, "alwaysinline")
    for attribute in ("noimplicitfloat", "noinline", *__import__("os").environ.get("CA", "optsize").split()):
        careful.function.attributes.add(attribute)
    fast.function.linkage = careful.function.linkage = "internal"

    entry = _Function(lowerer, _variant(fndesc, "", noalias=False))
    with entry.is_unusual(plan, mask).then(likely=False):
        entry.return_from(careful.function, "noinline")
    entry.return_from(fast.function, "alwaysinline")


def _variant(fndesc: Any, suffix: str, noalias: bool) -> Any:
    other = copy.copy(fndesc)
    other.mangled_name, other.noalias = fndesc.mangled_name + suffix, noalias
    return other


def _withdraw_noalias(lowerer: Any, fndesc: Any, function: Any, plan: Plan) -> None:
    """An array is passed as its fields, one argument each."""
    context = lowerer.context
    arguments = iter(context.call_conv.get_arguments(function))
    for name, kind in zip(fndesc.args, fndesc.argtypes, strict=True):
        for _, argument in zip(context.get_arg_packer([kind]).argument_types, arguments, strict=False):
            if name in plan.shared:
                argument.attributes.discard("noalias")


class _Function:
    """A new function with the body's signature."""

    def __init__(self, lowerer: Any, fndesc: Any) -> None:
        self._context = lowerer.context
        self._types = dict(zip(fndesc.args, fndesc.argtypes, strict=True))
        self.function = self._context.declare_function(lowerer.module, fndesc)
        self._builder = llvm.IRBuilder(self.function.append_basic_block())
        values = self._context.call_conv.decode_arguments(self._builder, fndesc.argtypes, self.function)
        self._values = dict(zip(fndesc.args, values, strict=True))

    def is_unusual(self, plan: Plan, mask: str | None) -> Word:
        found = Word(self._builder, cgutils.false_bit)
        if mask:
            found |= found.like(self._values[mask]).differs(segment_mask.ALL)
        if plan.tests:
            routines.link(self._context)
            names = sorted({name for pair in plan.tests for name in pair})
            views = [View.of(self._context, self._builder, self._types[n], self._values[n]) for n in names]
            pairs = [
                (names.index(one), names.index(other), walk) for (one, other), walk in plan.tests.items()
            ]
            found |= overlap.any_interferes(views, pairs)
        return found

    def return_from(self, callee: Any, inlining: str, replaced: dict[str, Any] | None = None) -> None:
        packer = self._context.get_arg_packer(list(self._types.values()))
        unpacked = packer.as_arguments(self._builder, list({**self._values, **(replaced or {})}.values()))
        arguments = [*self.function.args[: -len(unpacked)], *unpacked]
        self._builder.ret(self._builder.call(callee, arguments, attrs=(inlining,)))
