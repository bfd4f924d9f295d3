"""A jitclass instance that a function gets from the interpreter and returns is the same Python object."""

from typing import Any
from weakref import WeakKeyDictionary

from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Func, PythonAPI, Type, Value
from kshim.rules.wrapping import around

_arguments: WeakKeyDictionary[Any, list[tuple[Any, Any, Any]]] = WeakKeyDictionary()
"""For the builder of each wrapper: the type, the Python object and the native value of its instances."""


def _note(python: PythonAPI, kind: Type, obj: Value, value: Value) -> None:
    """The arguments of a method come in a tuple."""
    if isinstance(kind, types.ClassInstanceType):
        _arguments.setdefault(python.builder, []).append((kind, obj, value))
    for at, member in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
        if isinstance(member, types.ClassInstanceType):
            _note(python, member, python.tuple_getitem(obj, at), python.builder.extract_value(value, at))


def _noting(self: Any, obj: Value, ty: Type, *, original: Func) -> object:
    value = original(self, obj, ty)
    _note(self.api, ty, obj, value)
    return value


def _reusing(self: PythonAPI, typ: Type, val: Value, env_manager: Any, *, original: Func) -> object:
    builder = self.builder
    given = [(obj, value) for kind, obj, value in _arguments.pop(builder, ()) if kind == typ]
    if not given:
        return original(self, typ, val, env_manager)
    journal.fired("object-identity", "an argument that is returned")
    returned, same = self.context.make_helper(builder, typ, val).data, self.get_null_object()
    for obj, value in given:
        is_it = builder.icmp_unsigned("==", self.context.make_helper(builder, typ, value).data, returned)
        same = builder.select(is_it, obj, same)
    result = cgutils.alloca_once_value(builder, same)
    with builder.if_else(cgutils.is_null(builder, same)) as (new, known):
        with new:
            builder.store(original(self, typ, val, env_manager), result)
        with known:
            self.incref(same)
            self.context.nrt.decref(builder, typ, val)
    return builder.load(result)


PATCHES = (
    around("numba.core.callwrapper:_ArgManager.add_arg", _noting),
    around("numba.core.pythonapi:PythonAPI.from_native_return", _reusing, ("self", "typ", "val")),
)
