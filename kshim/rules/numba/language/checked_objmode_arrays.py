"""An array that an `objmode` block returns has its own values, though it is not of the declared type.

Numba checks only the size of an item, and reads the bytes with the declared dtype, layout and dimensions.

Before::

    with objmode(y="float64[:]"):
        y = np.arange(3)        # 0.0, 5e-324, 1e-323

After::

    with objmode(y="float64[:]"):
        y = np.arange(3)        # 0.0, 1.0, 2.0

An array of the declared type is passed on as it is, and any other is copied. `TypeError` is raised if the
copy would have other values or dimensions, or would part a view from an array that the function goes on to
change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.core import types
from numba.core.errors import NumbaNotImplementedError
from numba.np.numpy_support import as_dtype

from kshim.core import journal
from kshim.core.cures import Patch

_Conform = Callable[[Any, tuple[Any, ...]], Any]
"""Takes a value, and the arguments whose memory may not be copied. Returns the value as it was declared."""

_entries: list[Any] = []
"""Code that cannot be cached holds the bare address of the function that it calls."""


def _converted(array: Any, dtype: Any) -> Any:
    """The same values with another dtype, or None."""
    if np.can_cast(array.dtype, dtype, "equiv"):
        return array.astype(dtype)
    kinds = {array.dtype.kind, dtype.kind}
    if not (kinds <= set("biufc") or kinds in ({"m"}, {"M"})):
        return None

    def cast(values: Any, to: Any) -> Any:
        return (values.real if values.dtype.kind == "c" and to.kind != "c" else values).astype(to)

    with np.errstate(all="ignore"):
        result = cast(array, dtype)
        # The comparison may round, and the way back may wrap around, so it takes both.
        trips = result, cast(result, array.dtype)
        return result if all(np.array_equal(each, array, equal_nan=True) for each in trips) else None


def _for_array(declared: Any) -> _Conform:
    try:
        dtype = as_dtype(declared.dtype)
    except NumbaNotImplementedError:
        dtype = None

    def conform(value: Any, live: tuple[Any, ...]) -> Any:
        # Numba refuses these itself.
        if not isinstance(value, np.ndarray) or (dtype is not None and value.itemsize != dtype.itemsize):
            return value
        result, reason = value, "its values would change"
        if value.ndim != declared.ndim:
            result, reason = None, "it has other dimensions"
        elif dtype is not None and value.dtype != dtype:
            result = _converted(value, dtype)
        if result is not None and declared.layout != "A" and not result.flags[declared.layout]:
            result = result.copy(declared.layout)
        if result is not None and result is not value and _is_shared(value, live):
            result, reason = None, "it shares memory with an array that may be changed"
        if result is None:
            raise TypeError(
                f"an objmode block returned a {value.ndim}d array of {value.dtype} that cannot be "
                f"converted to the declared {declared}: {reason}"
            )
        return result

    return conform


def _is_shared(array: Any, others: Any) -> bool:
    if isinstance(others, tuple):
        return any(_is_shared(array, each) for each in others)
    return isinstance(others, np.ndarray) and bool(np.may_share_memory(array, others))


def _conformer(declared: Any) -> _Conform | None:
    """None for a type that holds no array."""
    if isinstance(declared, types.Array):
        return _for_array(declared)
    if isinstance(declared, types.Optional):
        return _conformer(declared.type)
    if not isinstance(declared, types.BaseTuple | types.List):
        return None
    is_list = isinstance(declared, types.List)
    members = [_conformer(each) for each in ([declared.dtype] if is_list else declared)]

    def conform(value: Any, live: tuple[Any, ...]) -> Any:
        if not isinstance(value, list if is_list else tuple) or not (is_list or len(value) == len(members)):
            return value
        pairs = zip(members * len(value) if is_list else members, value, strict=True)
        items = [member(item, live) if member else item for member, item in pairs]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return items if is_list else tuple(items)

    return conform if any(members) else None


@dataclass(frozen=True, eq=False)
class _Checked:
    """Stands in for the block's dispatcher, and is pickled into the code in its place."""

    dispatcher: Any
    output_types: Any
    is_changed: bool

    def compile(self, argtypes: Any) -> Callable[..., Any]:
        run, conform = self.dispatcher.compile(argtypes), _conformer(self.output_types)
        assert conform

        def entry(*args: Any) -> Any:
            return conform(run(*args), args if self.is_changed else ())

        _entries.append(entry)
        return entry


def _is_changed(lower: Any, call: Any) -> bool:
    """Whether any other statement may write to what the block takes or returns."""
    from kshim.ir.numba import effects
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.code import Code

    code = Code(lower.func_ir.blocks, lower.fndesc.typemap)
    own = [each for each in code.statements if getattr(each, "value", None) is call]
    others = [each for each in code.statements if getattr(each, "value", None) is not call]
    aliases = Aliases(code)
    held = set[Any]().union(*(aliases.reach(each.name) for s in own for each in (s.target, *call.args)))
    return any(touch.write and aliases.reach(touch.name) & held for touch in effects.touches(code, others))


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def lower_call(self: Any, fnty: Any, expr: Any, signature: Any) -> Any:
        declared = fnty.dispatcher.output_types
        if _conformer(declared):
            journal.fired("checked-objmode-arrays")
            is_changed = bool(expr.args) and _is_changed(self, expr)
            fnty = SimpleNamespace(dispatcher=_Checked(fnty.dispatcher, declared, is_changed))
        return original(self, fnty, expr, signature)

    return lower_call


_TARGET = "numba.core.lowering:Lower._lower_call_ObjModeDispatcher"
CURES = (Patch(_TARGET, ("self", "fnty", "expr", "signature"), _wrap),)
