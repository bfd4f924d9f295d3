"""A `target="parallel"` ufunc runs in order when each step needs the one before.

For `reduce`, `accumulate` and `reduceat`, NumPy calls a ufunc's loop with an output that is also an input,
one step behind. Numba splits that loop between threads, which then race.

Before::

    split the loop between threads

After::

    if the output overlaps an input other than element by element:
        run the loop in this thread
    else:
        split the loop between threads

The test is a few integer operations for each call, and ordinary calls stay parallel.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import types

from kshim.core import journal
from kshim.core.cures import Patch


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def build_gufunc_kernel(library: Any, ctx: Any, info: Any, sig: Any, inner_ndim: int) -> Any:
        parallel = original(library, ctx, info, sig, inner_ndim)
        # Generalised ufuncs and prange loops return nothing, and NumPy never reduces with them.
        if isinstance(sig.return_type, types.NoneType):
            return parallel
        journal.fired("ordered-ufunc-loops", str(sig), kernel=library.name)
        return _chooser(ctx, info, parallel, len(sig.args))

    return build_gufunc_kernel


def _chooser(ctx: Any, serial: Any, parallel: Any, inputs: int) -> Any:
    intp, byte_pointer = ctx.get_value_type(types.intp), ir.IntType(8).as_pointer()
    loop = ir.FunctionType(ir.VoidType(), [byte_pointer.as_pointer(), *[intp.as_pointer()] * 2, byte_pointer])
    library = ctx.codegen().create_library("kshim.ordered")
    module = library.create_ir_module("kshim.ordered")
    function = ir.Function(module, loop, f"{parallel.name}.ordered")
    builder = ir.IRBuilder(function.append_basic_block())
    pointers, sizes, steps, _ = function.args

    def operand(at: int) -> tuple[Any, Any]:
        address = builder.ptrtoint(builder.load(builder.gep(pointers, [intp(at)])), intp)
        return address, builder.load(builder.gep(steps, [intp(at)]))

    count, output = builder.load(sizes), operand(inputs)
    carried = [_is_carried(builder, operand(at), output, count) for at in range(inputs)]
    with builder.if_else(reduce(builder.or_, carried, ir.IntType(1)(0))) as branches:
        for branch, callee in zip(branches, (serial, parallel), strict=True):
            with branch:
                builder.call(ir.Function(module, loop, callee.name), function.args)
            library.add_linking_library(callee.library)
    builder.ret_void()
    library.add_ir_module(module)
    return parallel._replace(library=library, name=function.name)


def _is_carried(builder: Any, read: tuple[Any, Any], written: tuple[Any, Any], count: Any) -> Any:
    """Whether one step of the loop may read what another writes. Operands are an address and a step."""
    zero, one = count.type(0), count.type(1)

    def bounds(address: Any, step: Any) -> tuple[Any, Any]:
        end = builder.add(address, builder.mul(step, builder.sub(count, one)))
        forward = builder.icmp_signed(">=", step, zero)
        return builder.select(forward, address, end), builder.select(forward, end, address)

    (low, high), (out_low, out_high) = bounds(*read), bounds(*written)
    overlap = builder.and_(
        builder.icmp_unsigned("<=", low, out_high), builder.icmp_unsigned("<=", out_low, high)
    )
    moving = builder.icmp_signed("!=", written[1], zero)
    abreast = builder.and_(moving, builder.icmp_signed("==", read[1], written[1]))
    distance = builder.sub(read[0], written[0])
    remainder = builder.srem(distance, builder.select(moving, written[1], one))
    # Operands that move abreast are safe in place, and when they interleave, as two columns do.
    apart = builder.or_(builder.icmp_signed("==", distance, zero), builder.icmp_signed("!=", remainder, zero))
    return builder.and_(overlap, builder.not_(builder.and_(abreast, apart)))


CURES = (
    Patch(
        "numba.np.ufunc.parallel:build_gufunc_kernel", ("library", "ctx", "info", "sig", "inner_ndim"), _wrap
    ),
)
