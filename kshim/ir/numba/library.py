"""What the functions and methods of NumPy and of Python's own library do to their operands.

A name is looked up here only once a type, or the function object itself, has shown that it is theirs.
"""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import numpy as np
from numba.np.ufunc.dufunc import DUFunc
from numba.np.ufunc.gufunc import GUFunc

COMPREHENSION_INTRINSICS = {"empty_inferred", "length_of_iterator"}
"""With these Numba makes the array of a comprehension. Their results lead to no older memory."""
ALLOCATORS = {"empty_inferred", "empty", "zeros", "ones", "full"}
"""Even without types, these are known to make an array, which copies what is stored in it."""
PURE_INTRINSICS = (
    *("numba.cpython.unsafe.numbers", "numba.cpython.unsafe.tuple"),
    *("numba.core.inline_closurecall", "numba.np.unsafe.ndarray"),
)
"""Modules of Numba whose intrinsics write nothing."""

GEOMETRY = {
    *("empty_like", "zeros_like", "ones_like", "shape", "size", "ndim", "assert_equiv", "wrap_index"),
    *("empty", "empty_inferred", "unsafe_empty_inferred", "range", "prange", "internal_prange", "slice"),
    *("init_prange", "pndindex", "dot_3_mv_check_args", "length_of_iterator", "isinstance", "type"),
    *("max_checker", "min_checker", "arg_checker", "get_type_max_value", "get_type_min_value"),
    *("get_thread_id", "get_num_threads", "_iget_thread_id", "_iget_num_threads"),
}
"""Functions that read no item of their operands, and return none of their memory."""
NEW_RESULT = GEOMETRY | {
    *("zeros", "ones", "full", "full_like", "arange", "linspace", "eye", "identity", "array", "astype"),
    *("flatten", "sum", "prod", "mean", "std", "var", "cumsum", "cumprod", "dot", "outer", "where", "sort"),
    *("argsort", "argmin", "argmax", "any", "all", "nonzero", "concatenate", "stack", "hstack", "vstack"),
    *("repeat", "roll", "take", "unique", "clip", "round", "len", "abs", "int", "float", "bool", "copy"),
    *("cross", "random", "rand", "randn", "solve", "inv", "tile", "kron", "interp", "convolve", "append"),
}
"""NumPy's functions whose result is new memory. Any other may return an operand or a view of one."""
ITEMWISE = {
    *("iadd", "isub", "imul", "itruediv", "ifloordiv", "imod", "ipow", "iand", "ior", "ixor", "ilshift"),
    *("irshift", "clip", "round", "round_", "around"),
}
"""Functions other than ufuncs that make each item of their output from the same item of each input."""
WRITE_FIRST = {
    *("copyto", "put", "putmask", "place", "put_along_axis", "fill_diagonal", "nan_to_num", "shuffle"),
    *("setitem", "delitem", "setattr", "next", "imatmul", "iconcat"),
    *(name for name in ITEMWISE if name.startswith("i")),
}
READING_METHODS = (NEW_RESULT - {"sort", "append", "random"}) | {
    *("min", "max", "item", "ravel", "reshape", "transpose", "view", "conj", "conjugate", "tobytes"),
    *("count", "index", "get", "keys", "values", "items", "ptp", "searchsorted", "swapaxes"),
}
"""Methods of arrays and containers that leave their owner as it is. Any other may change it."""

_OUT_POSITION = {"dot": 2, "outer": 2, "clip": 3, "round": 2, "round_": 2, "around": 2}
"""For releases of NumPy in which these have no signature to read."""


def is_ufunc(function: Any) -> bool:
    return isinstance(function, np.ufunc | DUFunc)


def is_gufunc(function: Any) -> bool:
    return isinstance(function, GUFunc)


def output_positions(function: Any, name: str, count: int) -> Sequence[int]:
    """Which of so many positional arguments are outputs."""
    if is_gufunc(function):
        return range(len(function.gufunc_builder.sin), count)
    if is_ufunc(function):
        return range(function.nin, count)
    position = _OUT_POSITION.get(name)
    if position is None and count > 1 and function and getattr(np, name, None) is function:
        try:
            position = [*signature(getattr(np, name)).parameters].index("out")
        except (TypeError, ValueError):
            return ()
    return range(position, min(count, position + 1)) if position is not None else ()


def is_pure_intrinsic(value: Any) -> bool:
    """`value` is an intrinsic, or the function that defines one."""
    return getattr(getattr(value, "_defn", value), "__module__", "") in PURE_INTRINSICS
