"""`np.take` along an axis refuses an index that is out of bounds.

Numba checks the indices only where there is no axis. With one, it reads other memory.

Before::

    np.take(np.eye(3), [0, 5], axis=1)      # items of other rows, and beyond

After::

    np.take(np.eye(3), [0, 5], axis=1)      # IndexError
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.rules.numba.support.arguments import is_absent, shape_of


def _choose(own: Any, a: Any, indices: Any, axis: Any = None) -> Any:
    def take(a: Any, indices: Any, axis: Any = None) -> Any:
        # Numba refuses a wrong axis by itself.
        if -a.ndim <= axis < a.ndim:
            size, is_outside = a.shape[axis], False
            # With no early exit, the loop is vectorised.
            for at in range(len(indices)):
                is_outside |= np.uintp(np.intp(indices[at]) + size) >= np.uintp(2 * size)
            # Nothing is read if another axis is empty.
            if is_outside and (a.size or not size):
                raise IndexError("Index out of bounds")
        return own(a, indices, axis)

    if is_absent(axis):
        return None
    # Numba puts a single index in a tuple and calls `np.take` again.
    ndim, item = shape_of(indices)
    return take if ndim == 1 and isinstance(item, types.Integer) else None


OVERRIDES = {np.take: _choose}
