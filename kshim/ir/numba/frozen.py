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

_LIBRARIES = {"numba", "numpy", "kshim", *sys.stdlib_module_names}
_UNKNOWN = object()
_SIZES = ("shape", "size", "ndim", "dtype")
_COMPARISONS: dict[type, Any] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
}


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def frozen_globals(function: FunctionType, is_exact: bool) -> Iterator[Any]:
    """The values that the function or an inner one loads; if `is_exact`, only in code that is compiled."""
    compiled = _compiled_chains(function) if is_exact else None
    for chain in _loads(function.__code__):
        if (compiled is None or chain in compiled) and (value := _value(function, chain)) is not _UNKNOWN:
            yield value


def _value(function: FunctionType, chain: Chain) -> Any:
    """It follows the attributes of the program's modules, the fields of tuples and the sizes of arrays."""
    value = function.__globals__.get(chain[0], _UNKNOWN)
    for attribute in chain[1:]:
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            value = getattr(value, attribute, None)
        elif attribute in (_SIZES if isinstance(value, np.ndarray) else getattr(type(value), "_fields", ())):
            value = getattr(value, attribute)
        else:
            break
    return value


@cache
def _loads(code: CodeType) -> list[Chain]:
    """A global that the code also assigns is no constant."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    loads, chain = list[Chain](), Chain()
    for step, following in pairwise(steps):
        if step.opname == "LOAD_GLOBAL" and step.argval not in assigned:
            chain = (step.argval,)
        elif chain:
            chain += (step.argval,)
        if chain and following.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            loads.append(chain)
            chain = ()
    return loads + [chain for each in code.co_consts if isinstance(each, CodeType) for chain in _loads(each)]


def _chain(node: Any) -> Chain:
    if isinstance(node, ast.Attribute):
        return (*owner, node.attr) if (owner := _chain(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


@cache
def _tree(code: CodeType, path: str) -> ast.AST | None:
    """Two files can have equal code."""
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(code)))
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
        return deciding if any(v is not _UNKNOWN and bool(v) == deciding for v in values) else _UNKNOWN
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        sides = [_constant(function, each) for each in (node.left, *node.comparators)]
        with suppress(TypeError, KeyError):
            return _UNKNOWN if _UNKNOWN in sides else _COMPARISONS[type(node.ops[0])](*sides)
    return _UNKNOWN


def _is_objmode(function: FunctionType, item: ast.withitem) -> bool:
    chain = _chain(getattr(item.context_expr, "func", item.context_expr))
    return bool(chain) and (_value(function, chain) is objmode or chain[1:] == ("objmode",))


def _compiled_chains(function: FunctionType) -> set[Chain] | None:
    """Those outside `objmode` blocks and the branches that are never taken. None if there is no source."""
    if (tree := _tree(function.__code__, function.__code__.co_filename)) is None:
        return None
    waiting, found = [tree], set()
    while waiting:
        node = waiting.pop()
        found.add(_chain(node))
        if isinstance(node, ast.With) and any(_is_objmode(function, each) for each in node.items):
            waiting += node.items
        elif isinstance(node, ast.If) and (test := _constant(function, node.test)) is not _UNKNOWN:
            waiting += [node.test, *(node.body if test else node.orelse)]
        else:
            waiting += ast.iter_child_nodes(node)
    return found
