"""`np.linalg.norm` reads the items of a reversed vector, and of a field of records.

Numba hands the vector's first item and its step to BLAS. For a negative step, BLAS wants the last item, and
so reads other memory. BLAS also cannot take a step that is not a whole number of items, and some
of its builds give zero for the step of a broadcast vector.

Before::

    np.linalg.norm(v[::-1])

After::

    np.linalg.norm(v[::-1].copy())

To avoid it: Copy the vector first.
"""

from typing import Any

from numba.np import linalg

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type

ID = "norm-of-any-stride"
GROUP = "conformance"


def _choose(own: Func, a: Type) -> Func | None:
    def norm(a: Any) -> Any:
        step = a.strides[0]
        if len(a) < 2 or (step >= 0 and step % a.itemsize == 0):
            found = own(a)
            if step >= a.itemsize or found != 0 or len(a) == 0 or a[0] == 0:
                return found
        return linalg._oneD_norm_2(a.copy())

    return norm if a.layout == "A" else None


CURES = (Override(linalg._oneD_norm_2, _choose),)
