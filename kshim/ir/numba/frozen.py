"""Which globals Numba freezes into a function. A start from a warm cache runs this, so it uses no IR."""

import ast
import dis
import inspect
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

from numba import objmode

Chain = tuple[str, ...]
"""The name of a global, and the attributes that are then taken."""

_LIBRARIES = {"numba", "numpy", "kshim", *sys.stdlib_module_names}
_UNKNOWN = object()


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def frozen_globals(function: FunctionType) -> Iterator[Any]:
    """The values of those that the function or an inner one loads, but for the code that Numba leaves out."""
    loads, tested = _loads(function.__code__)
    # Reading the source takes long, and few functions need it.
    if any(_value(function, chain) is objmode for chain in loads) or any(
        _is_switch(function, c) for c in tested
    ):
        compiled = _compiled_chains(function)
        loads = [chain for chain in loads if compiled is None or chain in compiled]
    for chain in loads:
        if (value := _value(function, chain, in_libraries=False)) is not _UNKNOWN:
            yield value


def _value(function: FunctionType, chain: Chain, in_libraries: bool = True) -> Any:
    value = function.__globals__.get(chain[0], _UNKNOWN) if chain else _UNKNOWN
    for attribute in chain[1:]:
        if not isinstance(value, ModuleType):
            return _UNKNOWN if in_libraries else value
        if is_library(value.__name__):
            value = vars(value).get(attribute) if in_libraries else value
        else:
            value = getattr(value, attribute, None)
    return value


def _is_switch(function: FunctionType, chain: Chain) -> bool:
    return isinstance(_value(function, chain), int | None)


@cache
def _loads(code: CodeType) -> tuple[list[Chain], list[Chain]]:
    """What the code loads, and what of that decides a branch. A global that it assigns is no constant."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("EXTENDED_ARG", "TO_BOOL")]
    assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    loads, tested, chain = list[Chain](), list[Chain](), Chain()
    for step, following in pairwise(steps):
        if step.opname == "LOAD_GLOBAL" and step.argval not in assigned:
            chain = (step.argval,)
        elif chain:
            chain += (step.argval,)
        if chain and following.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            loads.append(chain)
            tested += [chain] if following.opname.startswith("POP_JUMP") else []
            chain = ()
    for inner in (_loads(each) for each in code.co_consts if isinstance(each, CodeType)):
        loads, tested = loads + inner[0], tested + inner[1]
    return loads, tested


def _chain(node: Any) -> Chain:
    if isinstance(node, ast.Attribute):
        return (*owner, node.attr) if (owner := _chain(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _compiled_chains(function: FunctionType) -> set[Chain] | None:
    """Those outside `objmode` blocks and the branches that are never taken. None if there is no source."""
    code = function.__code__
    try:
        waiting: list[Any] = [ast.parse(textwrap.dedent(inspect.getsource(code)))]
    except (OSError, SyntaxError):
        return None
    local, found = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}, set()
    while waiting:
        node = waiting.pop()
        found.add(_chain(node))
        if isinstance(node, ast.With) and any(
            _value(function, _chain(getattr(each.context_expr, "func", each.context_expr))) is objmode
            for each in node.items
        ):
            waiting += node.items
        elif (
            isinstance(node, ast.If)
            and _is_switch(function, test := _chain(node.test))
            and test[0] not in local
        ):
            waiting += [node.test, *(node.body if _value(function, test) else node.orelse)]
        else:
            waiting += ast.iter_child_nodes(node)
    return found
