"""Give a lowered function two ways in: one that promises distinct arrays, and one that does not."""

import copy
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils

from kshim.ir.numba import bounds


def lower_checked(
    lowerer: Any,
    fndesc: Any,
    lower: Callable[[Any], None],
    pairs: Sequence[tuple[int, int, bool]],
    flags: Sequence[int],
) -> None:
    """Lower the body once, and have LLVM inline it under `noalias` where a test allows.

    The test is that the arrays of each pair of arguments are apart and that each flag is true. A pair's
    third item accepts the very same view as well.
    """
    context, module = lowerer.context, lowerer.module

    def variant(suffix: str, noalias: bool) -> Any:
        other = copy.copy(fndesc)
        other.mangled_name, other.noalias = fndesc.mangled_name + suffix, noalias
        return other

    lower(variant("_any", False))
    body = lowerer.function
    body.linkage = "internal"
    if "optnone" not in body.attributes:
        # Seldom run as it stands, so it is not worth LLVM's time to vectorise and unroll it.
        body.attributes.add("optsize")

    fast = context.declare_function(module, variant("_apart", True))
    fast.linkage = "internal"
    fast.attributes.add("alwaysinline")
    builder = llvm.IRBuilder(fast.append_basic_block())
    values = list(context.call_conv.decode_arguments(builder, fndesc.argtypes, fast))
    for position in flags:
        values[position] = cgutils.true_bit
    unpacked = context.get_arg_packer(fndesc.argtypes).as_arguments(builder, values)
    builder.ret(builder.call(body, [*fast.args[: -len(unpacked)], *unpacked], attrs=("alwaysinline",)))

    entry = context.declare_function(module, variant("", False))
    builder = llvm.IRBuilder(entry.append_basic_block())
    values = context.call_conv.decode_arguments(builder, fndesc.argtypes, entry)
    windows = {
        i: bounds.Window(context, builder, fndesc.argtypes[i], values[i]) for p in pairs for i in p[:2]
    }
    tests = [builder.not_(bounds.interfere(windows[a], windows[b], same)) for a, b, same in pairs]
    with builder.if_then(reduce(builder.and_, [*tests, *(values[i] for i in flags)]), likely=True):
        builder.ret(builder.call(fast, entry.args))
    builder.ret(builder.call(body, entry.args, attrs=("noinline",)))
