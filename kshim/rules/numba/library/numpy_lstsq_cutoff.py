"""`np.linalg.lstsq` with no `rcond` ignores the singular values that NumPy ignores.

Numba's default is that of NumPy 1, which can take rounding noise for a singular value. Collinear columns then
get huge coefficients and too high a rank.

Before::

    np.linalg.lstsq(a, b)       # rcond=-1

After::

    np.linalg.lstsq(a, b)       # rcond=eps * max(a.shape)

Either cutoff is a policy, and a program may want the small singular values, so this rule is off until
enabled. Single precision is left alone: NumPy solves it in double precision, so its cutoff lies below
Numba's noise.

To avoid it: Pass `rcond=np.finfo(np.float64).eps * max(a.shape)`.
"""

import inspect
from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent

ID = "numpy-lstsq-cutoff"
GROUP = "opt-in"
_EPS = np.finfo(np.float64).eps


def _choose(own: Func, a: Type, b: Type, rcond: Given = None) -> Func | None:
    def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
        return own(a, b, _EPS * max(a.shape[0], a.shape[1]))

    # To NumPy, None means this cutoff.
    is_numpys = inspect.signature(np.linalg.lstsq).parameters["rcond"].default is None
    return lstsq if is_numpys and is_absent(rcond) and a.dtype in (types.float64, types.complex128) else None


CURES = (Override(np.linalg.lstsq, _choose),)
