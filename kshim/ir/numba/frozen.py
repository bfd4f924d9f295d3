"""Which globals Numba freezes into a function. A start from a warm cache runs this, so it uses no IR."""

import ast
import dis
import inspect
import operator
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import objmode

Chain = tuple[str, ...]
"""The name of a global, and the attributes that are then taken."""
Nones = frozenset[tuple[str, bool]]
"""The parameters whose types say whether they are None, each with the answer."""

_LIBRARIES = {"numba", "numpy", "kshim", *sys.stdlib_module_names}
_UNKNOWN = object()
_SIZES = ("shape", "size", "ndim", "dtype")
_FORM = "<form>"
"""Ends the chain of an array whose items are not read."""
_CONSTANT_SUBSCRIPT = ["LOAD_CONST", "BINARY_SUBSCR"]
_READ_NO_ITEM = (np.empty_like, np.zeros_like, np.ones_like, np.full_like)
_COMPARISONS: dict[type, Any] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
}


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def global_names(code: CodeType) -> set[str]:
    return {chain[0] for chain, _ in _loads(code)}


def frozen_globals(function: FunctionType, is_exact: bool, nones: Nones = frozenset()) -> Iterator[Any]:
    """The values that the function or an inner one loads; if `is_exact`, only in code that is compiled."""
    compiled = _compiled_chains(function, nones) if is_exact else None
    for chain, key in _loads(function.__code__):
        is_compiled = compiled is None or chain in compiled
        if is_compiled and (value := _value(function, chain, key)) is not _UNKNOWN:
            yield value
        elif compiled and (*chain, _FORM) in compiled:
            array = _value(function, chain)
            yield array.shape, array.strides, array.dtype


def _value(function: FunctionType, chain: Chain, key: Any = None) -> Any:
    """It follows the attributes of the program's modules, the fields of tuples and the sizes of arrays."""
    value = function.__globals__.get(chain[0], _UNKNOWN)
    for attribute in chain[1:]:
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            value = getattr(value, attribute, None)
        elif attribute in (_SIZES if isinstance(value, np.ndarray) else getattr(type(value), "_fields", ())):
            value = getattr(value, attribute)
        else:
            return value
    return value[key] if _has_part(value, key) else value


def _has_part(value: Any, key: Any) -> bool:
    """Whether a subscript takes an item of a tuple, or a field of an array of records."""
    if isinstance(value, tuple):
        return type(key) is int and -len(value) <= key < len(value)
    return type(value) is np.ndarray and key in (value.dtype.names or ())


def _subscript(following: list[dis.Instruction]) -> Any:
    """The constant that these instructions index a value with, or None."""
    return following[0].argval if [each.opname for each in following] == _CONSTANT_SUBSCRIPT else None


@cache
def _loads(code: CodeType) -> list[tuple[Chain, Any]]:
    """Each with its constant subscript. A global that the code also assigns is no constant."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    loads, chain = list[tuple[Chain, Any]](), Chain()
    for at, (step, following) in enumerate(pairwise(steps)):
        if step.opname == "LOAD_GLOBAL" and step.argval not in assigned:
            chain = (step.argval,)
        elif chain:
            chain += (step.argval,)
        if chain and following.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            loads.append((chain, _subscript(steps[at + 1 : at + 3])))
            chain = ()
    return loads + [load for each in code.co_consts if isinstance(each, CodeType) for load in _loads(each)]


def _chain(node: Any) -> Chain:
    if isinstance(node, ast.Attribute):
        return (*owner, node.attr) if (owner := _chain(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


class _Deciding(ast.NodeTransformer):
    """Puts its answer in the place of each `parameter is None`."""

    def __init__(self, nones: Nones) -> None:
        self.nones = dict(nones)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as test], [ast.Constant(None)]):
                if name in self.nones:
                    return ast.Constant(self.nones[name] == isinstance(test, ast.Is))
        return node


@cache
def _tree(code: CodeType, path: str, nones: Nones) -> ast.Module | None:
    """Two files can have equal code."""
    try:
        return _Deciding(nones).visit(ast.parse(textwrap.dedent(inspect.getsource(code))))
    except (OSError, SyntaxError):
        return None


def _constant(function: FunctionType, node: ast.AST) -> Any:
    """The value of a test that only globals and literals decide."""
    code = function.__code__
    if isinstance(node, ast.Constant):
        return node.value
    if chain := _chain(node):
        is_local = chain[0] in (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
        value = _UNKNOWN if is_local else _value(function, chain)
        return value if type(value) in (bool, int, float, str, type(None)) else _UNKNOWN
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return value if (value := _constant(function, node.operand)) is _UNKNOWN else not value
    if isinstance(node, ast.BoolOp):
        values, deciding = [_constant(function, each) for each in node.values], isinstance(node.op, ast.Or)
        if any(v is not _UNKNOWN and bool(v) == deciding for v in values):
            return deciding
        return _UNKNOWN if _UNKNOWN in values else values[-1]
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        sides = [_constant(function, each) for each in (node.left, *node.comparators)]
        with suppress(TypeError, KeyError):
            return _UNKNOWN if _UNKNOWN in sides else _COMPARISONS[type(node.ops[0])](*sides)
    return _UNKNOWN


def _is_objmode(function: FunctionType, item: ast.withitem) -> bool:
    chain = _chain(getattr(item.context_expr, "func", item.context_expr))
    return bool(chain) and (_value(function, chain) is objmode or chain[1:] == ("objmode",))


def _reads_no_item(function: FunctionType, call: ast.Call) -> bool:
    """Whether a call takes only the form of the global array that is its first argument."""
    callee, array = _chain(call.func), _chain(call.args[0]) if call.args else ()
    if not (callee and array and isinstance(_value(function, array), np.ndarray)):
        return False
    if (owner := _value(function, callee)) is np:
        return any(callee[1:] == (each.__name__,) for each in _READ_NO_ITEM)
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
    elif isinstance(node, ast.BoolOp):
        for each in node.values:
            yield each
            if (test := _constant(function, each)) is not _UNKNOWN and bool(test) == isinstance(
                node.op, ast.Or
            ):
                break
    else:
        yield from (value for _, value in ast.iter_fields(node) if isinstance(value, ast.AST | list))


def _compiled_chains(function: FunctionType, nones: Nones) -> set[Chain] | None:
    """Those outside `objmode` blocks and the code that is never reached. None if there is no source."""
    if (tree := _tree(function.__code__, function.__code__.co_filename, nones)) is None:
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
        elif isinstance(node, ast.AST):
            waiting += _compiled_parts(function, node)
    return found
