"""Which globals Numba freezes into a function. A start from a warm cache runs this, so it uses no IR."""

import dis
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

Chain = tuple[str, ...]
"""The name of a global, and the attributes that are then taken."""

_LIBRARIES = {"numba", "numpy", "kshim", *sys.stdlib_module_names}
_UNKNOWN = object()
_SIZES = ("shape", "size", "ndim", "dtype", "itemsize", "nbytes")


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def global_names(code: CodeType) -> set[str]:
    return {chain[0] for chain in _loads(code)}


def frozen_globals(function: FunctionType) -> Iterator[Any]:
    """The values that the function or an inner one loads."""
    values = (_value(function, chain) for chain in _loads(function.__code__))
    return (value for value in values if value is not _UNKNOWN)


def _value(function: FunctionType, chain: Chain) -> Any:
    """It follows the attributes of the program's modules, the fields of tuples and the sizes of arrays."""
    value = function.__globals__.get(chain[0], _UNKNOWN)
    for attribute in chain[1:]:
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            value = getattr(value, attribute, None)
        elif attribute in (_SIZES if isinstance(value, np.ndarray) else getattr(type(value), "_fields", ())):
            value = getattr(value, attribute)
        else:
            return value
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
    return loads + [load for each in code.co_consts if isinstance(each, CodeType) for load in _loads(each)]
