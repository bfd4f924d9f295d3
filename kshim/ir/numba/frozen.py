"""Which globals Numba freezes into a function. A start from a warm cache runs this, so it uses no IR."""

import ast
import dis
import inspect
import operator
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, EnumMeta
from functools import cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import objmode

Chain = tuple[str, ...]
"""The name of a global, and the attributes that are then taken."""

_LIBRARIES = {"numba", "numpy", "kshim", *sys.stdlib_module_names}
_UNKNOWN = object()
_SIZES = ("shape", "size", "ndim", "dtype", "itemsize", "nbytes")
_FORM = "<form>"
"""Ends the chain of an array or a tuple whose items are not read."""
_CONSTANT_SUBSCRIPT = ["LOAD_CONST", "BINARY_SUBSCR"]
_READ_NO_ITEM = (np.empty_like, np.zeros_like, np.ones_like, np.full_like, np.shape, np.size)
_PLAIN = (bool, int, float, str, type(None))
_COMPARISONS: dict[type, Any] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.In: lambda item, items: item in items, ast.NotIn: lambda item, items: item not in items},
}


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def global_names(code: CodeType) -> set[str]:
    return {chain[0] for chain, _ in _loads(code)}


def frozen_globals(function: FunctionType, is_exact: bool) -> Iterator[Any]:
    """The values that the function or an inner one loads; if `is_exact`, only in code that is compiled."""
    compiled = _compiled_chains(function) if is_exact else None
    for chain, keys in _loads(function.__code__):
        is_compiled = compiled is None or chain in compiled
        if is_compiled and (value := _value(function, chain, keys)) is not _UNKNOWN:
            yield value
        elif compiled and (*chain, _FORM) in compiled:
            whole = _value(function, chain)
            yield len(whole) if isinstance(whole, tuple) else (whole.shape, whole.strides, whole.dtype)


def _value(function: FunctionType, chain: Chain, keys: tuple[Any, ...] = ()) -> Any:
    """It follows the attributes of the program's modules, the fields of tuples and the sizes of arrays."""
    value = function.__globals__.get(chain[0], _UNKNOWN)
    for attribute in chain[1:]:
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            value = getattr(value, attribute, None)
        elif attribute in (_SIZES if isinstance(value, np.ndarray) else getattr(type(value), "_fields", ())):
            value = getattr(value, attribute)
        else:
            return value
    for key in keys:
        if not _has_part(value, key):
            break
        value = value[key]
    return value


def _has_part(value: Any, key: Any) -> bool:
    """Whether a subscript takes an item of a tuple, or a field of an array of records."""
    if isinstance(value, tuple):
        return type(key) is int and -len(value) <= key < len(value)
    return type(value) is np.ndarray and key in (value.dtype.names or ())


def _subscripts(steps: list[dis.Instruction], at: int) -> Iterator[Any]:
    """The constants that the instructions from here on index a value with, one after another."""
    while [each.opname for each in steps[at : at + 2]] == _CONSTANT_SUBSCRIPT:
        yield steps[at].argval
        at += 2


@cache
def _loads(code: CodeType) -> list[tuple[Chain, Any]]:
    """Each with its constant subscripts. A global that the code also assigns is no constant."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    loads, chain = list[tuple[Chain, Any]](), Chain()
    for at, (step, following) in enumerate(pairwise(steps)):
        if step.opname == "LOAD_GLOBAL" and step.argval not in assigned:
            chain = (step.argval,)
        elif chain:
            chain += (step.argval,)
        if chain and following.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            loads.append((chain, tuple(_subscripts(steps, at + 1))))
            chain = ()
    return loads + [load for each in code.co_consts if isinstance(each, CodeType) for load in _loads(each)]


def _chain(node: Any) -> Chain:
    if isinstance(node, ast.Attribute):
        return (*owner, node.attr) if (owner := _chain(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


@cache
def _tree(code: CodeType, path: str) -> ast.Module | None:
    """Two files can have equal code."""
    try:
        source = inspect.getsource(code)
        # A comment or a string at the margin would defeat `textwrap.dedent`.
        is_indented = source[:1].isspace()
        parsed: Any = ast.parse(f"if 1:\n{source}").body[0] if is_indented else ast.parse(source)
    except (OSError, SyntaxError):
        return None
    return ast.Module(parsed.body, [])


def _operand(function: FunctionType, node: ast.AST) -> Any:
    """The value of a global, a captured variable, a tuple, or a constant part of one."""
    code = function.__code__
    if isinstance(node, ast.Tuple):
        return tuple(_constant(function, each) for each in node.elts)
    if isinstance(node, ast.Subscript):
        whole, key = _operand(function, node.value), _constant(function, node.slice)
        return whole[key] if isinstance(whole, tuple) and _has_part(whole, key) else _UNKNOWN
    if isinstance(node, ast.Name) and node.id in code.co_freevars:
        with suppress(ValueError):  # the variable has no value yet
            return (function.__closure__ or ())[code.co_freevars.index(node.id)].cell_contents
    chain = _chain(node)
    if not chain or chain[0] in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
        return _UNKNOWN
    value = _value(function, chain)
    if isinstance(value, EnumMeta):
        return value.__members__.get(chain[-1], _UNKNOWN)
    # `_value` stops at a member, and takes none of its attributes.
    return _UNKNOWN if isinstance(value, Enum) and chain[-1] in ("name", "value") else value


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return type(value) in _PLAIN or isinstance(value, Enum)


def _constant(function: FunctionType, node: ast.AST) -> Any:
    """The value of a test that only globals and literals decide."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return value if (value := _constant(function, node.operand)) is _UNKNOWN else not value
    if isinstance(node, ast.BoolOp):
        values, deciding = [_constant(function, each) for each in node.values], isinstance(node.op, ast.Or)
        if any(v is not _UNKNOWN and bool(v) == deciding for v in values):
            return deciding
        return _UNKNOWN if _UNKNOWN in values else values[-1]
    if isinstance(node, ast.Compare):
        sides = [_constant(function, each) for each in (node.left, *node.comparators)]
        links = zip(node.ops, pairwise(sides), strict=True)
        with suppress(TypeError):
            return _UNKNOWN if _UNKNOWN in sides else all(_COMPARISONS[type(op)](*pair) for op, pair in links)
    return value if _is_plain(value := _operand(function, node)) else _UNKNOWN


def _is_objmode(function: FunctionType, item: ast.withitem) -> bool:
    chain = _chain(getattr(item.context_expr, "func", item.context_expr))
    return bool(chain) and (_value(function, chain) is objmode or chain[1:] == ("objmode",))


def _reads_no_item(function: FunctionType, call: ast.Call) -> bool:
    """Whether a call takes only the form of the global array or tuple that is its first argument."""
    callee, array = _chain(call.func), _chain(call.args[0]) if call.args else ()
    if not (callee and array and isinstance(_value(function, array), np.ndarray | tuple)):
        return False
    if (owner := _value(function, callee)) is np:
        is_array = isinstance(_value(function, array), np.ndarray)
        return is_array and any(callee[1:] == (each.__name__,) for each in _READ_NO_ITEM)
    return callee == ("len",) and owner is _UNKNOWN


def _ends(function: FunctionType, statement: Any) -> bool:
    """Whether the statements that follow this one are never reached."""
    if isinstance(statement, ast.If) and (test := _constant(function, statement.test)) is not _UNKNOWN:
        return any(_ends(function, each) for each in (statement.body if test else statement.orelse))
    return isinstance(statement, ast.Return | ast.Raise)


def _compiled_parts(function: FunctionType, node: ast.AST) -> Iterator[Any]:
    if isinstance(node, ast.With) and any(_is_objmode(function, each) for each in node.items):
        yield from node.items
    elif isinstance(node, ast.If | ast.IfExp) and (test := _constant(function, node.test)) is not _UNKNOWN:
        yield from (node.test, node.body if test else node.orelse)
    elif isinstance(node, ast.While) and not _constant(function, node.test):
        yield from (node.test, node.orelse)
    elif isinstance(node, ast.Assert) and _constant(function, node.test) is True:
        yield node.test
    elif isinstance(node, ast.BoolOp):
        for each in node.values:
            yield each
            if (test := _constant(function, each)) is not _UNKNOWN and bool(test) == isinstance(
                node.op, ast.Or
            ):
                break
    else:
        yield from (value for _, value in ast.iter_fields(node) if isinstance(value, ast.AST | list))


def _compiled_chains(function: FunctionType) -> set[Chain] | None:
    """Those outside `objmode` blocks and the code that is never reached. None if there is no source."""
    if (tree := _tree(function.__code__, function.__code__.co_filename)) is None:
        return None
    first: Any = tree.body[0]
    # The function's own decorators are not compiled.
    is_own = isinstance(first, ast.FunctionDef) and first.name == function.__code__.co_name
    waiting, found = list[Any]([first.body if is_own else tree]), set()
    while waiting:
        node = waiting.pop()
        found.add(_chain(node))
        if isinstance(node, list):
            last = next((at for at, each in enumerate(node) if _ends(function, each)), len(node))
            waiting += node[: last + 1]
        elif isinstance(node, ast.Call) and _reads_no_item(function, node):
            found.add((*_chain(node.args[0]), _FORM))
            waiting += [node.func, node.args[1:], node.keywords]
        elif isinstance(node, ast.AST) and not (_chain(node) and isinstance(vars(node)["ctx"], ast.Load)):
            waiting += _compiled_parts(function, node)
    return found
