"""Numba takes any dtype where it builds a list as an array, since it ignores it. Elsewhere it takes few."""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload
from numba.np.numpy_support import as_dtype

from kshim.core import contract
from kshim.ir.hints import Func, Type

_SIZED = (types.CharSeq, types.UnicodeCharSeq, types.NPDatetime, types.NPTimedelta)


def leave_if_incomplete(dtype: np.dtype[Any]) -> None:
    """NumPy takes a missing length or unit from the items, and Numba does so only by ignoring the dtype."""
    if not dtype.itemsize or (dtype.kind in "mM" and np.datetime_data(dtype)[0] == "generic"):
        contract.withdraw("safe-list-to-array", "the dtype of an array has no length or unit")


def numpys_dtype(dtype: Any) -> Any:
    """Only compiled code can call this."""
    raise NotImplementedError


@overload(numpys_dtype, prefer_literal=True, strict=False)
def _numpys_dtype(dtype: Type) -> Func | None:
    if isinstance(dtype, types.DTypeSpec) and isinstance(dtype.dtype, _SIZED):
        leave_if_incomplete(as_dtype(dtype.dtype))
    if isinstance(dtype, types.DTypeSpec | types.NoneType):
        return lambda dtype: dtype
    spelling = (
        dtype.typing_key if isinstance(dtype, types.Function) else getattr(dtype, "literal_value", None)
    )
    if spelling not in (bool, int, float, complex) and not isinstance(spelling, str):
        contract.withdraw("safe-list-to-array", "the dtype of an array is not known when it is compiled")
        return None
    known = np.dtype(spelling)
    leave_if_incomplete(known)
    return lambda dtype: known
