"""What a Numba type proves about its values. None stands for a type that is not known."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from numba.core import types

from kshim.ir.hints import Given, Type

LIBRARIES = {"numpy", "dpnp", "math", "cmath", "builtins", "operator", "_operator", "random", "numba"}
"""Packages whose functions do what their manuals say, as long as their operands are of their own types."""

_PLAIN = (
    types.Number,
    types.Boolean,
    types.NPDatetime,
    types.NPTimedelta,
    types.NoneType,
    types.Omitted,
    types.UnicodeType,
    types.StringLiteral,
    types.EnumMember,
    types.EnumClass,
    types.RangeType,
    types.RangeIteratorType,
    types.SliceType,
    types.EllipsisType,
    types.Module,
    types.Function,
    types.Dispatcher,
    types.NumberClass,
    types.NamedTupleClass,
    types.TypeRef,
    types.DType,
)
_RUNS_USER_CODE = (
    types.ClassInstanceType,
    types.StructRef,
    types.DeferredType,
    types.Generator,
    types.Dispatcher,
    types.FunctionType,
    types.ExternalFunctionPointer,
    types.MakeFunctionLiteral,
    types.PyObject,
)


@cache
def _is_subclass(kind: Any, wanted: Any) -> bool:
    return issubclass(kind, wanted)


def is_a(kind: Any, wanted: Any) -> bool:
    """`isinstance`, which is slow for Numba's types because they are abstract base classes."""
    return _is_subclass(kind.__class__, wanted)


def holds_memory(kind: Given) -> bool:
    """Whether a value of this type can lead to memory that changes."""
    if kind is None or is_a(kind, _PLAIN):
        return kind is None
    if is_a(kind, types.BaseTuple):
        return any(map(holds_memory, kind))
    if is_a(kind, types.Optional):
        return holds_memory(kind.type)
    return holds_memory(kind.first_type) if is_a(kind, types.Pair) else True


def is_flat(kind: Given) -> bool:
    """Whether the type is a window on raw memory, so that what is stored in it is copied."""
    return is_a(kind, (types.Buffer, types.Record, types.CPointer, types.RawPointer))


def is_raw_pointer(kind: Given) -> bool:
    return is_a(kind, (types.CPointer, types.RawPointer, types.ArrayCTypes))


def package_of(value: Any) -> str:
    """The top-level package that defines a function or a class."""
    module = getattr(value, "__module__", None) or type(getattr(value, "__self__", value)).__module__
    return str(module).partition(".")[0]


def is_object(kind: Any) -> bool:
    """Whether an attribute, a subscript or an operator of this type may be code that a user wrote."""
    if is_a(kind, types.Function):
        return package_of(kind.typing_key) not in LIBRARIES
    return is_a(kind, _RUNS_USER_CODE) or not (is_a(kind, types.Array) or _is_numbas(kind.__class__))


@cache
def _is_numbas(kind_class: Any) -> bool:
    return package_of(kind_class) in ("numba", "numba_dpex")


def within(kind: Given) -> Iterator[Any]:
    """The type, and those of the items, fields and sources that it is made of."""
    seen, waiting = set(), [kind]
    while waiting:
        found = waiting.pop()
        if isinstance(found, tuple | list):
            waiting += found
        elif is_a(found, types.Type) and id(found) not in seen:
            seen.add(id(found))
            yield found
            if not (is_a(found, _PLAIN) or is_flat(found) or is_object(found)):
                waiting += vars(found).values()


def holds_objects(kind: Type) -> bool:
    """Whether comparing, hashing, sorting or iterating a value may run code that a user wrote."""
    return any(map(is_object, within(kind)))


def memory_kinds(kind: Type, deep: bool) -> set[str]:
    """An array and a list of numbers cannot share memory, wherever they come from."""
    if is_flat(kind):
        return {"raw"}
    if is_a(kind, types.BaseTuple):
        return {found for part in kind if holds_memory(part) for found in memory_kinds(part, deep)}
    if is_a(kind, (types.List, types.ListType, types.Set, types.DictType)):
        items = [kind.key_type, kind.value_type] if is_a(kind, types.DictType) else [kind.dtype]
        return {"container"}.union(*(memory_kinds(i, deep) for i in items if deep and holds_memory(i)))
    return {"raw", "container"}
