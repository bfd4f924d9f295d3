"""An in-place operator, or a ufunc with an output, refuses operands that do not broadcast to that output.

Numba compares shapes only when it makes the output itself. Otherwise it loops over the output's shape, and
so drops the end of a longer operand and invents items for a shorter one.

Before::

    a += b                      # of lengths 4 and 3

After::

    if len(b) not in (1, len(a)): raise ValueError
    a += b

The error is NumPy's. The test is made once, before the loop.

To avoid it: Pass the operand through `np.broadcast_to(operand, out.shape)`, which refuses a wrong shape.
"""

from typing import Any

from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Builder, Context, Func, Signature, Type, Value, Values
from kshim.rules.numba.support import late_errors
from kshim.rules.wrapping import around

ID = "checked-output-shapes"
GROUP = "conformance"
AFTER = {"raise-from-ufuncs": "its check must come before the loop and that loop's own errors"}
_ERROR = ValueError, "operands could not be broadcast to the shape of the output"


def _shape(context: Context, builder: Builder, kind: Type, value: Value) -> list[Any]:
    if isinstance(kind, types.Optional):
        kind, value = kind.type, context.cast(builder, value, kind, kind.type)
    if not isinstance(kind, types.Array):
        return []
    return list(cgutils.unpack_tuple(builder, context.make_array(kind)(context, builder, value).shape))


def _mismatch(context: Context, builder: Builder, sig: Signature, args: Values, inputs: int) -> Value | None:
    from kshim.memory.words import Word

    output = _shape(context, builder, sig.args[inputs], args[inputs])
    # One word, and not a test for each axis: LLVM would split a caller's loop along those, and slow it.
    mismatch = zero = Word(builder, 0)
    for position, (kind, value) in enumerate(zip(sig.args, args, strict=True)):
        if value is args[inputs]:
            continue
        for size, wanted in zip(_shape(context, builder, kind, value)[::-1], output[::-1], strict=False):
            given = Word(builder, size)
            differing = given ^ wanted
            mismatch |= given.equals(1).choose(0, differing) if position < inputs else differing
    return None if mismatch is zero else mismatch.differs(0).value


def _numpy_ufunc_kernel(
    context: Context,
    builder: Builder,
    sig: Signature,
    args: Values,
    ufunc: Any,
    kernel_class: Func,
    *,
    original: Func,
) -> object:
    if len(args) <= ufunc.nin:
        return original(context, builder, sig, args, ufunc, kernel_class)
    if mismatch := _mismatch(context, builder, sig, args, ufunc.nin):
        late_errors.raise_if(context, builder, mismatch, _ERROR)
        journal.fired(ID, ufunc.__name__)
    if not (is_skipped := late_errors.pending(builder)):
        return original(context, builder, sig, args, ufunc, kernel_class)
    end = builder.append_basic_block()

    def start_loop(*given: object) -> object:
        """Numba has now taken its reference to the output."""
        loop = builder.append_basic_block()
        builder.cbranch(is_skipped, end, loop)
        builder.position_at_end(loop)
        return kernel_class(*given)

    original(context, builder, sig, args, ufunc, start_loop)
    builder.branch(end)
    builder.position_at_end(end)
    return args[-1]


CURES = (around("numba.np.npyimpl:numpy_ufunc_kernel", _numpy_ufunc_kernel), late_errors.CURE)
