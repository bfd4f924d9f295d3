"""Negation flips the sign of a NaN.

Numba negates by subtracting from -0.0. LLVM turns that into a flip of the sign, unless it knows the operand
to be NaN, and then `np.signbit(-np.nan)` is False and `math.copysign(1, -np.nan)` is 1.

Before::

    fsub -0.0, %x

After::

    fneg %x

To avoid it: Set the sign with `np.copysign`.
"""

from kshim.core import journal
from kshim.ir.hints import Builder, Func, Value
from kshim.rules.wrapping import around

ID = "negated-nan"
GROUP = "conformance"


def _negate_real(builder: Builder, val: Value, *, original: Func) -> object:
    constant = getattr(val, "constant", None)
    if constant != constant:
        journal.fired(ID)
    return builder.fneg(val)


CURES = (around("numba.cpython.mathimpl:negate_real", _negate_real),)
