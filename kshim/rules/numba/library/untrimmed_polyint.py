"""`polyint` keeps the zeros at the end of its coefficients.

Numba trims them, so the length of the result depends on the values.

Before::

    polyint(np.array([2.0, 0.0]))       # [0, 2]

After::

    polyint(np.array([2.0, 0.0]))       # [0, 2, 0]

To avoid it: Pad the result with zeros to the length that you need.
"""

from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyint

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import shape_of

ID = "untrimmed-polyint"
GROUP = "conformance"


def _choose(own: Func, c: Type, m: Given = 1) -> Func | None:
    def integral(c: Any, m: Any = 1) -> Any:
        # NumPy leaves the polynomial [0] as it is.
        if m < 0 or len(c) == 0 or (len(c) == 1 and c[0] == 0):
            return own(c, m)
        given = np.asarray(c)
        whole = np.empty(len(given) + np.intp(m), type(given[0] * 1.0))
        # An assignment to a slice would take three times as long to compile as all the rest.
        last = whole[np.intp(m) :]
        for at in range(len(given)):
            last[at] = given[at]
        for start in range(np.intp(m), 0, -1):
            terms = whole[start + 1 :]
            for at in range(len(terms)):
                terms[at] = terms[at] / (at + 2)
            whole[start - 1] = whole[start] * 0
        return whole

    return integral if shape_of(c)[0] == 1 else None


CURES = (Override(polyint, _choose),)
