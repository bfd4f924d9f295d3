"""`np.random.shuffle` and `np.random.permutation` of a vector of records keep every record.

A record is a view. Numba swaps two of them without a copy, so one overwrites the other.

Before::

    np.random.shuffle(rows)

After::

    np.random.shuffle(rows[:, None])    # Numba copies the rows of a matrix

To avoid it: Index the records with `np.random.permutation(len(rows))`.
"""

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type

ID = "shuffled-records"
GROUP = "conformance"


def _choose(own: Func, x: Type) -> Func | None:
    is_of_records = isinstance(x, types.Array) and x.ndim == 1 and isinstance(x.dtype, types.Record)
    return (lambda x: np.random.shuffle(np.expand_dims(x, 1))) if is_of_records else None


CURES = (Override(np.random.shuffle, _choose),)
