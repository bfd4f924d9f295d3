"""`np.fill_diagonal` with no values leaves the array as it is, as NumPy does.

Numba reads past the end of the values, and fills the diagonal with what it finds.

Before::

    np.fill_diagonal(m, values)

After::

    if len(values): np.fill_diagonal(m, values)

To avoid it: Test that there are values first.
"""

from typing import Any

from numba.np import arraymath

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type

ID = "empty-diagonal-values"
GROUP = "conformance"


def _choose(own: Func, a: Type, val: Type, wrap: Type) -> Func | None:
    def fill(a: Any, val: Any, wrap: Any) -> None:
        if len(val):
            own(a, val, wrap)

    return fill


CURES = (Override(arraymath._fill_diagonal, _choose),)
