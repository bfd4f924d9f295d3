"""What a call may do. An attribute, a subscript or an operator of a user's type is a call too.

Unless a type proves more, a call may read, write, keep and return all its operands, and may reach any
memory that code outside the function can. Library functions are known from `library`, and a jitted helper
from its own code.
"""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.stencils.stencil import StencilFunc

from kshim.ir.hints import Expr, Given, Jitted, Stmt, Type
from kshim.ir.numba import kinds, library, nodes
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.intrinsics import EFFECTS

_SUBSCRIPTS = ("getitem", "static_getitem", "typed_getitem", "getiter", "exhaust_iter")
_OPERATORS = ("binop", "inplace_binop", "unary")


@dataclass(frozen=True)
class Call:
    """Variables by name. `outputs` are among `writes`: the explicit `out` of a library function."""

    operands: tuple[str, ...]
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    returns: tuple[str, ...] = ()
    """The operands whose memory the result may be, or may hold."""
    known: bool = True
    """Whether it is a library's, so that it writes only what `writes` point into, and not all they hold."""
    anywhere: bool = False
    """Whether it may also use or return memory that it was not given, and keep the addresses that it was."""
    function: Any = None

    @property
    def allocates_array(self) -> bool:
        plain = getattr(self.function, "_defn", self.function)
        return self.known and not self.returns and getattr(plain, "__name__", "") in library.ALLOCATORS


def describe(code: Code, statement: Stmt) -> Call | None:
    """The call that a statement makes, in the open or through an operator; None if it makes none."""
    key = id(statement)
    if key not in code.calls:
        # The statement is kept, so that no other can get its id.
        code.calls[key] = statement, _describe(code, statement)
    found: Call | None = code.calls[key][1]
    return found


def _describe(code: Code, statement: Stmt) -> Call | None:
    if isinstance(statement, nodes.Store + nodes.Change):
        return _of_change(code, statement)
    value = statement.value if isinstance(statement, nodes.Assign) else None
    if isinstance(value, nodes.Yield):
        return _unknown((value.value.name,))
    if not isinstance(value, nodes.Expr):
        return None
    if value.op == "call":
        return _of_call(code, value)
    if value.op == "getattr":
        return _of_attribute(code, value.value.name, value.attr, statement.target.name)
    if value.op not in (*_SUBSCRIPTS, *_OPERATORS, "iternext"):
        return None
    operands = tuple(var.name for var in value.list_vars())
    if not any(map(code.holds_memory, operands)):
        return None
    if value.op in _OPERATORS:
        # Tuples with names and records have no arithmetic but what a user has given them.
        own = any(kinds.is_a(code.type(name), (types.BaseNamedTuple, types.Record)) for name in operands)
        is_users = own or any(map(code.holds_objects, operands))
    elif value.op == "iternext" and code.typemap:
        is_users = any(kinds.is_a(kind, types.Generator) for kind in kinds.within(code.type(operands[0])))
        is_users = is_users or code.is_object(operands[0])
    else:
        is_dictionary = kinds.is_a(code.type(value.value.name), types.DictType)
        is_users = any(code.is_object(n) for n in operands if is_dictionary or n == value.value.name)
    return _of_operator(code, operands) if is_users else None


def _unknown(operands: tuple[str, ...], function: Any = None, anywhere: bool = True) -> Call:
    return Call(operands, operands, operands, (), operands, False, anywhere, function)


def _of_change(code: Code, statement: Stmt) -> Call | None:
    owner = statement.target.name
    if not code.is_object(owner) or _is_field(code.type(owner), getattr(statement, "attr", None)):
        return None
    return _unknown((owner, *(var.name for var in statement.list_vars() if var.name != owner)))


def _is_field(kind: Given, name: str | None) -> bool:
    if kinds.is_a(kind, types.ClassInstanceType):
        return name in kind.struct
    if kinds.is_a(kind, types.StructRef):
        return name in kind.field_dict
    return kinds.is_a(kind, (types.BaseNamedTuple, types.Record)) and name in kind.fields


def _of_attribute(code: Code, owner: str, name: str, result: str) -> Call | None:
    kind = code.type(owner)
    if _is_field(kind, name) or kinds.is_a(code.type(result), types.BoundFunction):
        return None
    if kinds.is_a(kind, types.ClassInstanceType) and name in kind.jit_props:
        return _of_helpers(code, [kind.jit_props[name]["get"]], (owner,), [owner], {})
    if kinds.is_a(kind, types.Array):
        return None if hasattr(np.ndarray, name) else _unknown((owner,))
    is_users = code.is_object(owner) or kinds.is_a(kind, (types.BaseNamedTuple, types.Record))
    return _unknown((owner,)) if is_users and code.holds_memory(owner) else None


def _of_operator(code: Code, operands: tuple[str, ...]) -> Call:
    """An operator of a jitclass is one of the special methods that have been compiled for it."""
    objects = [code.type(name) for name in operands if code.holds_objects(name)]
    if not objects or not all(kinds.is_a(kind, types.ClassInstanceType) for kind in objects):
        return _unknown(operands)
    methods = [
        method
        for kind in objects
        for name, method in kind.jit_methods.items()
        if name.startswith("__") and name != "__init__" and method.overloads
    ]
    return _of_helpers(code, methods, operands, None, {})


def arguments(code: Code, call: Expr) -> list[str] | None:
    """The positional arguments. Each item of `*args` goes by the tuple's name; None if they are unknown."""
    names = [arg.name for arg in call.args]
    if call.vararg is None:
        return names
    rest = code.type(call.vararg.name)
    return [*names, *[call.vararg.name] * len(rest)] if kinds.is_a(rest, types.BaseTuple) else None


def _of_call(code: Code, call: Expr) -> Call:
    args, keywords = arguments(code, call), {key: value.name for key, value in dict(call.kws).items()}
    operands = tuple(var.name for var in call.list_vars() if var is not call.func)
    function, kind = code.global_value(call.func.name), code.type(call.func.name)
    if function is None:
        return _of_method(code, call.func.name, operands, args, keywords)
    if function in EFFECTS:
        first = operands[:1] if EFFECTS[function] == "snapshot" else ()
        return Call(operands, first, returns=first, function=function)
    if isinstance(function, Dispatcher) and kinds.package_of(function.py_func) != "numba":
        return replace(_of_helpers(code, [function], operands, args, keywords), function=function)
    if isinstance(function, type) and issubclass(function, tuple):
        return Call(operands, returns=operands, function=function)
    if isinstance(function, StencilFunc):
        outputs = (keywords["out"],) if "out" in keywords else ()
        return Call(operands, operands, outputs, outputs, outputs, function=function)
    if any(map(code.holds_objects, operands)):
        if function is len:
            return _of_operator(code, operands)
    elif found := _of_library(code, function, operands, args, keywords):
        return found
    if isinstance(function, _Intrinsic):
        return _unknown(operands, function, any(_may_be_address(code.type(name)) for name in operands))
    return replace(_of_helpers(code, [*_implementations(kind)], operands, args, keywords), function=function)


def _may_be_address(kind: Type) -> bool:
    return kinds.holds_memory(kind) or any(
        kinds.is_a(part, types.Integer) and part.bitwidth >= types.intp.bitwidth
        for part in kinds.within(kind)
    )


def _implementations(kind: Type) -> Iterator[Any]:
    """The jitted functions behind an `@overload`, with None for a way of typing it that is no overload."""
    for template in kind.templates if kinds.is_a(kind, types.Function) else ():
        cache = getattr(template, "_impl_cache", None) if hasattr(template, "_overload_func") else None
        yield from [None] if cache is None else (helper for helper, _ in cache.values() if helper)


def _of_method(
    code: Code, callee: str, operands: tuple[str, ...], args: list[str] | None, keywords: dict[str, str]
) -> Call:
    method = expression(code.definition(callee), "getattr")
    if method is None or (code.typemap and not kinds.is_a(code.type(callee), types.BoundFunction)):
        return _unknown((callee, *operands))
    owner, name, kind = method.value.name, method.attr, code.type(method.value.name)
    operands, args = (owner, *operands), args if args is None else [owner, *args]
    if kinds.is_a(kind, types.ClassInstanceType):
        return _of_helpers(code, [kind.jit_methods.get(name)], operands, args, keywords)
    is_array = kinds.is_a(kind, types.Array)
    if name == "append" and not (is_array or code.is_object(owner)):
        return Call(operands, operands, (owner,))
    if any(map(code.holds_objects, operands)) or (is_array and not hasattr(np.ndarray, name)):
        return _unknown(operands)
    if name not in library.READING_METHODS or args is None or kinds.is_a(kind, types.BaseNamedTuple):
        plain = is_array or kinds.is_a(kind, (types.Sequence, types.ListType, types.DictType, types.Set))
        return Call(operands, operands, (owner,), (), operands) if plain else _unknown(operands, None, False)
    # A list's copy shares its items, so only an array's result is known to be new.
    function = getattr(np, name, None)
    return _library_call(function, name, operands, args, keywords, is_array and name in library.NEW_RESULT)


def _of_library(
    code: Code, function: Any, operands: tuple[str, ...], args: list[str] | None, keywords: dict[str, str]
) -> Call | None:
    if library.is_ufunc(function) or library.is_gufunc(function) or kinds.is_a(function, types.Type):
        name, package = "", "numpy"
    else:
        plain = getattr(function, "py_func", None) or getattr(function, "_defn", function)
        name, package = getattr(plain, "__name__", ""), kinds.package_of(plain)
        if library.is_pure_intrinsic(plain):
            is_new = name in library.COMPREHENSION_INTRINSICS
            return Call(operands, operands, returns=() if is_new else operands, function=function)
    if package not in kinds.LIBRARIES:
        return None
    if name in library.GEOMETRY or (function is len and operands and code.is_array(operands[0])):
        return Call(operands, function=function)
    if package == "numba" or args is None:
        # `carray` and the like make an array of an address.
        return _unknown(operands, function, name in ("carray", "farray") or isinstance(function, _Intrinsic))
    is_new = not name or (name in library.NEW_RESULT and package != "operator")
    return _library_call(function, name, operands, args, keywords, is_new)


def _library_call(
    function: Any, name: str, operands: tuple[str, ...], args: list[str], keywords: dict[str, str], new: bool
) -> Call:
    positions = library.output_positions(function, name, len(args))
    outputs = (*(args[at] for at in positions), *([keywords["out"]] if "out" in keywords else []))
    first = (*args[:1], *keywords.values())[: None if not args else 1] if name in library.WRITE_FIRST else ()
    # A gufunc's kernel is a user's code, and may write its inputs too.
    writes = operands if library.is_gufunc(function) else (*outputs, *first)
    returns = outputs or (() if new and not writes else operands)
    return Call(operands, operands, writes, outputs, returns, function=function)


def _of_helpers(
    code: Code,
    helpers: Sequence[Jitted],
    operands: tuple[str, ...],
    args: list[str] | None,
    keywords: dict[str, str],
) -> Call:
    """A call of any one of these jitted functions."""
    is_typed = bool(code.typemap)
    if not helpers or None in helpers or (not is_typed and any(map(code.holds_objects, operands))):
        return _unknown(operands)
    writes: dict[str, None] = {}
    returns: dict[str, None] = {}
    for helper in helpers:
        summary = code.summarise(helper, is_typed)
        if summary is None:
            return _unknown(operands)
        writes |= dict.fromkeys(_given_to(helper, summary.writes, operands, args, keywords))
        returns |= dict.fromkeys(_given_to(helper, summary.returns, operands, args, keywords))
    return Call(operands, operands, tuple(writes), (), tuple(returns), known=False)


def _given_to(
    helper: Jitted, parameters: frozenset[str], operands: Sequence[str], args: list[str] | None, keywords: Any
) -> Sequence[str]:
    """The operands that a call gives to these parameters."""
    if args is None:
        return operands if parameters else ()
    try:
        bound = inspect.signature(helper.py_func).bind_partial(*args, **keywords).arguments
    except TypeError:
        # An overload has one implementation for each way of calling it, and this is another's.
        return ()
    given = [bound[name] for name in parameters if name in bound]
    return sorted(name for each in given for name in ([each] if isinstance(each, str) else each))
