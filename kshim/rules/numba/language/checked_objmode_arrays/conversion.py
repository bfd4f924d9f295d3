"""Convert what a block has returned to its declared type. Cached code calls this by name."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.core.errors import NumbaNotImplementedError
from numba.np.numpy_support import as_dtype

from kshim.ir.hints import Array, DType, Type


class Use(NamedTuple):
    """What the rest of the function, or its caller, may do to the arrays that a block takes or returns."""

    may_change: bool
    is_reduced: bool
    """Numba sums contiguous memory in its order, so a copy in the other order would round otherwise."""


def _members(declared: Type) -> list[Any]:
    if isinstance(declared, types.Optional):
        return [declared.type]
    if isinstance(declared, types.List):
        return [declared.dtype]
    return list(declared) if isinstance(declared, types.BaseTuple) else []


def arrays_in(declared: Type) -> Iterator[Any]:
    if isinstance(declared, types.Array):
        yield declared
    for each in _members(declared):
        yield from arrays_in(each)


def dtype_of(declared: Type) -> Any:
    try:
        return as_dtype(declared.dtype)
    except NumbaNotImplementedError:
        return None


def _converted(array: Array, dtype: DType) -> Any:
    """The same values with another dtype, or None. It is the array itself if its bytes will do."""
    if np.can_cast(array.dtype, dtype, "equiv"):
        return array.astype(dtype)
    kinds = {array.dtype.kind, dtype.kind}
    if not (kinds <= set("biufc") or kinds in ({"m"}, {"M"})):
        is_code = len(kinds & set("iu")) == len(kinds & set("mMSU")) == 1 and array.dtype.isnative
        is_renamed = dtype.names and _fields(array.dtype) == _fields(dtype)
        return array if is_code or is_renamed else None

    def cast(values: Array, to: DType) -> Any:
        return (values.real if values.dtype.kind == "c" and to.kind != "c" else values).astype(to)

    with np.errstate(all="ignore"), suppress(TypeError):
        result = cast(array, dtype)
        # The comparison may round, and the way back may wrap around, so it takes both.
        trips = result, cast(result, array.dtype)
        if all(np.array_equal(each, array, equal_nan=True) for each in trips):
            return array if kinds <= set("biu") and array.dtype.isnative else result
    return None


def _fields(dtype: Any) -> list[Any]:
    return [dtype.fields[name][:2] for name in dtype.names or ()]


def _conformed_array(declared: Type, value: Array, use: Use, is_held: bool) -> Any:
    dtype = dtype_of(declared)
    # A subclass may have arithmetic of its own, and Numba itself refuses another size.
    if type(value) is not np.ndarray or (dtype is not None and value.itemsize != dtype.itemsize):
        return value
    if value.shape == (0,) and declared.ndim > 1:
        # What `np.array` makes of a list of no rows.
        return np.empty((0,) * declared.ndim, value.dtype if dtype is None else dtype)
    if value.ndim != declared.ndim or (is_held and use.may_change):
        return value
    result = value if dtype is None or value.dtype == dtype else _converted(value, dtype)
    if result is None or (result is value and use.is_reduced and value.flags.forc):
        return value
    return result if declared.layout == "A" or result.flags[declared.layout] else result.copy(declared.layout)


def _is_held(holder: Sequence[Array], at: int) -> bool:
    """Whether anything else refers to an item or to its memory. The count includes its own argument."""
    if sys.getrefcount(holder[at]) > 2:
        return True
    item = holder[at]
    if not isinstance(item, np.ndarray) or item.flags.owndata:
        return False
    return sys.getrefcount(item.base) > 2 or not (
        isinstance(item.base, np.ndarray) and item.base.flags.owndata
    )


def _conformed(declared: Type, value: Any, use: Use, is_held: bool = False) -> Any:
    if isinstance(declared, types.Array):
        return _conformed_array(declared, value, use, is_held)
    if isinstance(declared, types.Optional):
        return _conformed(declared.type, value, use, is_held)
    members, is_list = _members(declared), isinstance(declared, types.List)
    if not members or not isinstance(value, list if is_list else tuple):
        return value
    if is_list:
        members *= len(value)
    if len(members) != len(value):
        return value
    held = [is_held or _is_held(value, at) for at in range(len(value))]
    items = [_conformed(each, value[at], use, held[at]) for at, each in enumerate(members)]
    if all(new is old for new, old in zip(items, value, strict=True)):
        return value
    return items if is_list else tuple(items)


def _constants(declared: Type, use: Use) -> tuple[Any, ...]:
    """What the native code needs: the conversion, the class of arrays, and each array's dtype."""
    return lambda value: _conformed(declared, value, use), np.ndarray, *map(dtype_of, arrays_in(declared))


@dataclass(eq=False)
class Block:
    """The block that is being lowered. It is pickled into the code, and comes back as its constants."""

    declared: Any
    use: Use
    callee: Any = None

    def __reduce__(self) -> Any:
        return _constants, (self.declared, self.use)
