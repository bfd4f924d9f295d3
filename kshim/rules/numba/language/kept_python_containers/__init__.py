"""A Python list or set that is put in a typed list, a jitclass or a struct reference comes back whole.

Numba stores a copy of the items and the address of the Python object, but no reference to it. It later
returns whatever lies there: another object, or the old one without the changes that compiled code has made.

Before::

    rows.append([1, 2])     # the Python list is freed at once
    rows[0]                 # some other object

After::

    rows.append([1, 2])     # the Python list lives as long as the copy
    rows[0]                 # that list, or a new one if compiled code has changed the copy

A field whose type is not reflected gives a new Python object each time, however it was filled. Only the
calls from the interpreter that take or return such a holder are changed.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.cpython.setobj import SetInstance

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.language.kept_python_containers.keeper import keep
from kshim.rules.numba.support.handover import holding
from kshim.rules.numba.support.python_calls import call_python

_RULE = "kept-python-containers"
_COPIED = types.List | types.Set
_near_holder: ContextVar[bool] = ContextVar("near_holder", default=False)
"""Whether the wrapper that is being built is one that this rule changes."""


def _parts(kind: Any) -> list[Any]:
    if isinstance(kind, types.ClassInstanceType):
        return list(kind.struct.values())
    if isinstance(kind, types.StructRef):
        return list(kind.field_dict.values())
    if isinstance(kind, types.Optional | types.DeferredType):
        return [kind.type if isinstance(kind, types.Optional) else kind.get()]
    if isinstance(kind, types.ListType | types.DictType):
        return [kind.item_type if isinstance(kind, types.ListType) else kind.value_type]
    return list(kind) if isinstance(kind, types.BaseTuple) else []


def _within(kinds: Any, seen: set[Any]) -> Iterator[Any]:
    for kind in kinds:
        if kind not in seen:
            seen.add(kind)
            yield kind
            yield from _within(_parts(kind), seen)


def _is_holder(kind: Any) -> bool:
    lasts = isinstance(kind, types.ClassInstanceType | types.StructRef | types.ListType | types.DictType)
    return lasts and any(isinstance(part, _COPIED) for part in _within([kind], set()))


def _noting_holders(original: Callable[..., None]) -> Callable[..., None]:
    def build_wrapper(self: Any, *args: Any, **kwargs: Any) -> None:
        given = _within([*self.fndesc.argtypes, self.fndesc.restype], set())
        with holding(_near_holder, any(map(_is_holder, given))):
            original(self, *args, **kwargs)

    return build_wrapper


def _keep_if_held(python: Any, kind: Any, obj: Any, value: Any) -> None:
    """After the call. The count of references is the first word of Numba's record of an allocation."""
    builder, record = python.builder, python.context.make_helper(python.builder, kind, value).meminfo
    with builder.if_then(cgutils.is_not_null(builder, record)):
        count = builder.load(builder.bitcast(record, cgutils.intp_t.as_pointer()))
        with builder.if_then(builder.icmp_signed(">", count, count.type(1))), python.err_push():
            python.context.nrt.incref(builder, kind, value)
            python.incref(obj)
            python.decref(call_python(python, keep, [obj, python.nrt_meminfo_as_pyobject(record)]))


def _keeping(original: Callable[..., Any]) -> Callable[..., Any]:
    def to_native_value(self: Any, typ: Any, obj: Any) -> Any:
        native = original(self, typ, obj)
        if not (_near_holder.get() and isinstance(typ, _COPIED) and typ.reflected):
            return native
        journal.fired(_RULE)
        own_cleanup = native.cleanup

        def cleanup() -> None:
            _keep_if_held(self, typ, obj, native.value)
            own_cleanup()

        native.cleanup = cleanup
        return native

    return to_native_value


def _may_differ(python: Any, kind: Any, value: Any) -> Any:
    """Numba notes a change only if the type is reflected."""
    if not kind.reflected:
        return cgutils.true_bit
    if isinstance(kind, types.Set):
        return SetInstance(python.context, python.builder, kind, value).payload.dirty
    return ListInstance(python.context, python.builder, kind, value).dirty


def _without_stale_parent(original: Callable[..., Any]) -> Callable[..., Any]:
    def from_native_value(self: Any, typ: Any, val: Any, *args: Any, **kwargs: Any) -> Any:
        if _near_holder.get() and isinstance(typ, _COPIED):
            journal.fired(_RULE)
            copy = self.context.make_helper(self.builder, typ, val)
            copy.parent = self.builder.select(
                _may_differ(self, typ, val), self.get_null_object(), copy.parent
            )
            val = copy._getvalue()
        return original(self, typ, val, *args, **kwargs)

    return from_native_value


CURES = (
    Patch("numba.core.callwrapper:PyCallWrapper.build_wrapper", ("self", "api"), _noting_holders),
    Patch("numba.core.pythonapi:PythonAPI.to_native_value", ("self", "typ", "obj"), _keeping),
    Patch("numba.core.pythonapi:PythonAPI.from_native_value", ("self", "typ", "val"), _without_stale_parent),
)
