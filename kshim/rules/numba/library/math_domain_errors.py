"""`math.sqrt`, `math.log` and the like raise `ValueError` outside their domains, as in Python.

Numba gives NaN or an infinity, as NumPy's functions do. Many compiled programs rely on that, and the test
keeps a loop from being vectorised, so this rule is off until enabled.

Before::

    math.log(0.0)   # -inf

After::

    math.log(0.0)   # ValueError: math domain error

To avoid it: Test the argument yourself.
"""

import math

from numba.core import types
from numba.cpython.mathimpl import is_finite, is_inf, is_nan

from kshim.core.cures import Override
from kshim.ir.hints import Func, Signature, Value
from kshim.rules.numba.support.lowerings import Call, is_in_library

ID = "math-domain-errors"
GROUP = "opt-in"
BY_DESIGN = True

_NAMES = ("sqrt", "log", "log2", "log10", "log1p", "asin", "acos", "acosh", "atanh")


def _checked(call: Call) -> Value:
    builder, found = call.builder, call.own()
    # Numba's own complex functions count on NaN and infinity.
    if is_in_library(builder):
        return found
    x = call.context.cast(builder, call.args[0], call.signature.args[0], call.signature.return_type)
    became_nan = builder.and_(is_nan(builder, found), builder.not_(is_nan(builder, x)))
    is_outside = builder.or_(became_nan, builder.and_(is_inf(builder, found), is_finite(builder, x)))
    with builder.if_then(is_outside, likely=False):
        call.context.call_conv.return_user_exc(builder, ValueError, ("math domain error",))
    return found


def _choose(signature: Signature) -> Func | None:
    return _checked if len(signature.args) == 1 and isinstance(signature.return_type, types.Float) else None


CURES = tuple(Override(getattr(math, name), _choose, "lowering") for name in _NAMES)
