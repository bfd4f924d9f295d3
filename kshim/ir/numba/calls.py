"""What a call may do to its operands. Anything not known here may write and return all of them."""

import inspect
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.dispatcher import Dispatcher
from numba.np.ufunc.dufunc import DUFunc

from kshim.ir.numba.code import Code, expression

_LIBRARIES = {"numpy", "dpnp", "math", "cmath", "builtins", "operator", "_operator", "kshim"}
_GEOMETRY = {
    *("empty_like", "zeros_like", "ones_like", "shape", "size", "ndim", "assert_equiv", "wrap_index"),
    *("empty", "empty_inferred", "unsafe_empty_inferred", "range", "prange", "internal_prange", "slice"),
    *("init_prange", "pndindex", "dot_3_mv_check_args", "length_of_iterator", "apart"),
}
_NEW_RESULT = _GEOMETRY | {
    *("zeros", "ones", "full", "full_like", "arange", "linspace", "eye", "identity", "array", "astype"),
    *("flatten", "sum", "prod", "mean", "std", "var", "cumsum", "cumprod", "dot", "outer", "where", "sort"),
    *("argsort", "argmin", "argmax", "any", "all", "nonzero", "concatenate", "stack", "hstack", "vstack"),
    *("repeat", "roll", "take", "unique", "clip", "round", "len", "abs", "int", "float", "bool", "copy"),
}
_READING_METHODS = (_NEW_RESULT - {"sort"}) | {
    *("min", "max", "item", "ravel", "reshape", "transpose", "view", "conj", "conjugate", "tobytes"),
    *("count", "index", "get", "keys", "values", "items"),
}
_CONTAINER_METHODS = {"append", "extend", "insert", "pop", "remove", "clear", "reverse", "add", "update"}
ITEMWISE = {
    *("iadd", "isub", "imul", "itruediv", "ifloordiv", "imod", "ipow", "iand", "ior", "ixor", "ilshift"),
    *("irshift", "clip", "round", "round_", "around"),
}
"""Functions other than ufuncs that make each item of their output from the same item of each input."""
_WRITE_FIRST = {
    *("copyto", "put", "putmask", "place", "put_along_axis", "fill_diagonal", "nan_to_num", "shuffle"),
    *("setitem", "delitem", "setattr", "next", "imatmul"),
    *(name for name in ITEMWISE if name.startswith("i")),
}
_OUT_POSITION = {"dot": 2, "outer": 2, "clip": 3, "round": 2, "round_": 2, "around": 2}


@dataclass(frozen=True)
class Call:
    """Variables by name. `outputs` are among `writes`: the explicit `out` of a NumPy function."""

    operands: tuple[str, ...]
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    new_result: bool = False
    known: bool = True
    function: Any = None


def global_value(code: Code, name: str) -> Any:
    """The Python object in a variable that is a global or an attribute of a module, or else None."""
    definition = code.definition(name)
    if definition is not None and isinstance(definition.value, ir.Global | ir.FreeVar):
        return definition.value.value
    if attribute := expression(definition, "getattr"):
        owner = global_value(code, attribute.value.name) if attribute.value.name != name else None
        return getattr(owner, attribute.attr, None) if isinstance(owner, ModuleType) else None
    kind = code.type(name)
    if isinstance(kind, types.Dispatcher):
        return kind.dispatcher
    return kind.typing_key if isinstance(kind, types.Function) else None


def is_ufunc(function: Any) -> bool:
    return isinstance(function, np.ufunc | DUFunc)


def describe(code: Code, call: Any) -> Call:
    args = [arg.name for arg in call.args]
    keywords = {key: value.name for key, value in dict(call.kws).items()}
    rest = [*keywords.values(), *([call.vararg.name] if call.vararg else [])]
    function = global_value(code, call.func.name)
    method = expression(code.definition(call.func.name), "getattr") if function is None else None
    if function is None:
        args.insert(0, method.value.name if method else call.func.name)
    operands = (*args, *rest)
    unknown = Call(operands, operands, operands, known=False, function=function)

    if method:
        name, receiver = method.attr, code.type(args[0])
        if isinstance(receiver, types.ClassInstanceType | types.StructRef | types.Function):
            return unknown
        if name not in _READING_METHODS:
            simple = name in _CONTAINER_METHODS or isinstance(receiver, types.Array)
            return Call(operands, operands, (args[0],)) if simple else unknown
        # A list's copy shares the elements.
        new_result = name in _NEW_RESULT and (name != "copy" or isinstance(receiver, types.Array))
    elif is_ufunc(function) or isinstance(function, types.Number | types.Boolean):
        name, new_result = "", True
    else:
        plain = getattr(function, "py_func", None) or getattr(function, "_defn", function)
        name = getattr(plain, "__name__", "")
        library = (getattr(plain, "__module__", None) or _owner_module(plain)).partition(".")[0]
        if library not in _LIBRARIES and not (library == "numba" and name in _GEOMETRY):
            return unknown
        new_result = name in _NEW_RESULT
        if name in _GEOMETRY or (name == "len" and args and code.is_array(args[0])):
            return Call(operands, new_result=True, function=function)

    position = function.nin if is_ufunc(function) else _OUT_POSITION.get(name)
    outputs = [keywords["out"]] if "out" in keywords else []
    if position is not None:
        outputs += [*args[position:], *([call.vararg.name] if call.vararg else [])]
    writes = (*outputs, *(operands[:1] if name in _WRITE_FIRST else ()))
    return Call(operands, operands, writes, tuple(outputs), new_result and not writes, function=function)


def input_positions(call: Call, value: Any) -> range:
    """Which positional arguments of a known function that writes are only read."""
    if not call.outputs:
        return range(1, len(value.args))
    first_output = call.function.nin if is_ufunc(call.function) else _OUT_POSITION.get(call.function.__name__)
    return range(len(value.args))[:first_output]


def _owner_module(function: Any) -> str:
    """NumPy's random functions are methods of one hidden generator."""
    return type(function.__self__).__module__ if hasattr(function, "__self__") else ""


def bound_arguments(function: Any, call: Any) -> dict[str, str] | None:
    """The variable that each parameter of a jitted function gets, where that is plain to see."""
    if not isinstance(function, Dispatcher) or call.vararg:
        return None
    keywords = {key: value.name for key, value in dict(call.kws).items()}
    bound = inspect.signature(function.py_func).bind_partial(*(arg.name for arg in call.args), **keywords)
    return dict(bound.arguments) if all(isinstance(v, str) for v in bound.arguments.values()) else None
