"""Negation flips the sign of a NaN.

Numba negates by subtracting from -0.0. LLVM turns that into a flip of the sign, unless it knows the operand
to be NaN, and then `np.signbit(-np.nan)` is False and `math.copysign(1, -np.nan)` is 1.

Before::

    fsub -0.0, %x

After::

    fneg %x

To avoid it: Set the sign with `np.copysign`.
"""

from collections.abc import Callable
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch

ID = "negated-nan"
GROUP = "conformance"
BY_RELEASE = True


def _wrap(original: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def negate_real(builder: Any, val: Any) -> Any:
        constant = getattr(val, "constant", None)
        if constant != constant:
            journal.fired(ID)
        return builder.fneg(val)

    return negate_real


CURES = (Patch("numba.cpython.mathimpl:negate_real", ("builder", "val"), _wrap),)
