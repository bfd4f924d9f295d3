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

To avoid it: Use a ufunc with `target="cpu"` for `reduce` and `accumulate`.
"""

from typing import Any

from llvmlite import ir
from numba.core import types

from kshim.core import journal
from kshim.ir.hints import Context, Func, Signature
from kshim.memory import words
from kshim.memory.generated import View
from kshim.memory.words import Word
from kshim.rules.wrapping import around

ID = "ordered-ufunc-loops"
GROUP = "miscompilation"
BY_RELEASE = False


def _build_gufunc_kernel(
    library: Any, ctx: Context, info: Any, sig: Signature, inner_ndim: int, *, original: Func
) -> object:
    parallel = original(library, ctx, info, sig, inner_ndim)
    # Generalised ufuncs and prange loops return nothing, and NumPy never reduces with them.
    if isinstance(sig.return_type, types.NoneType):
        return parallel
    journal.fired(ID, str(sig), kernel=library.name, guarded=True)
    return _chooser(ctx, info, parallel, len(sig.args))


def _chooser(ctx: Context, serial: Any, parallel: Any, inputs: int) -> Any:
    intp, byte_pointer = ctx.get_value_type(types.intp), ir.IntType(8).as_pointer()
    loop = ir.FunctionType(ir.VoidType(), [byte_pointer.as_pointer(), *[intp.as_pointer()] * 2, byte_pointer])
    library = ctx.codegen().create_library("kshim.ordered")
    module = library.create_ir_module("kshim.ordered")
    function = ir.Function(module, loop, f"{parallel.name}.ordered")
    builder = ir.IRBuilder(function.append_basic_block())
    pointers, sizes, steps, _ = function.args

    def operand(at: int) -> View:
        address, count, step = (words.address_of(builder, array) for array in (pointers, sizes, steps))
        return View(address[at], [count[0]], [step[at]], Word(builder, 1))

    output = operand(inputs)
    carried = words.any_of(builder, [_is_carried(operand(at), output) for at in range(inputs)])
    with builder.if_else(carried.value) as branches:
        for branch, callee in zip(branches, (serial, parallel), strict=True):
            with branch:
                builder.call(ir.Function(module, loop, callee.name), function.args)
            library.add_linking_library(callee.library)
    builder.ret_void()
    library.add_ir_module(module)
    return parallel._replace(library=library, name=function.name)


def _is_carried(read: View, written: View) -> Word:
    """Whether one step of the loop may read what another writes."""
    step, distance = written.strides[0], read.address - written.address
    same_step = step.differs(0) & read.strides[0].equals(step)
    # Operands with the same step are safe in place, and when they interleave, as two columns do.
    safe = distance.equals(0) | distance.remainder(same_step.choose(step, 1)).differs(0)
    return read.extent_meets(written) & ~(same_step & safe)


CURES = (around("numba.np.ufunc.parallel:build_gufunc_kernel", _build_gufunc_kernel),)
