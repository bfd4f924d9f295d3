"""`str`, `repr` and f-strings show floats, None, members of enums, tuples, lists and sets as Python does.

For these, Numba gives the name of the type.

Before::

    f"at {x}"       # at <object type:float64>

After::

    f"at {x}"       # at 2.5

Compiled code makes the text by itself, so it needs neither the interpreter nor its lock. A type that the
program has taught Numba to show is left alone, and so is an enum whose values are neither numbers nor
strings.

It is off until enabled: the real text takes memory, which Numba leaks if an exception passes or holds it.

To avoid it: Make the text in the interpreter, or from integers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype
from numba.typed.typedobjectutils import _nonoptional

from kshim.core.cures import Override
from kshim.ir.hints import Builder, Context, Func, Given, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.memory.words import Word
from kshim.rules.numba.library.values_as_text import floats, tables
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.lowerings import plain_type

ID = "values-as-text"
GROUP = "opt-in"

_PLAIN = types.Number | types.Boolean | types.NoneType | types.UnicodeType | types.EnumMember


def _is_plain(kind: Type) -> bool:
    kind = plain_type(kind)
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_plain, kind))
    return _is_plain(kind.dtype) if isinstance(kind, types.List | types.Set) else isinstance(kind, _PLAIN)


def _has_method(kind: Type, name: str) -> bool:
    return cpu_target.typing_context.resolve_getattr(kind, name) is not None


@intrinsic
def _shown_item(typing_context: Typing, items: Type, place: Type) -> Intrinsic:
    """The `repr` of an item of a tuple. It has one call for each type, however many items have it."""
    show, kinds = typing_context.resolve_value_type(repr), list(map(types.unliteral, items))
    calls = {kind: show.get_call_type(typing_context, (kind,), {}) for kind in dict.fromkeys(kinds)}
    numbers = {kind: number for number, kind in enumerate(calls)}

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        slots = {
            k: cgutils.alloca_once(builder, context.get_value_type(c.args[0]), len(kinds))
            for k, c in calls.items()
        }
        for at, kind in enumerate(kinds):
            item = context.cast(builder, builder.extract_value(args[0], at), items[at], calls[kind].args[0])
            builder.store(item, builder.gep(slots[kind], [cgutils.intp_t(at)]))
        wanted = tables.of_words(builder, [numbers[kind] for kind in kinds])[Word(builder, args[1])]
        result = cgutils.alloca_once(builder, context.get_value_type(types.unicode_type))
        for kind, call in calls.items():
            with wanted.equals(numbers[kind]).then():
                text = context.get_function(show, call)(
                    builder, [builder.load(builder.gep(slots[kind], [args[1]]))]
                )
                builder.store(context.cast(builder, text, call.return_type, types.unicode_type), result)
        return builder.load(result)

    return types.unicode_type(items, types.intp), generate


def _of_tuple(kind: Type) -> Callable[[Any], str]:
    is_named = isinstance(kind, types.BaseNamedTuple)
    start = f"{kind.instance_class.__name__}(" if is_named else "("
    end = ",)" if len(kind) == 1 and not is_named else ")"
    names = [f"{field}=" for field in kind.fields] if is_named else [""] * len(kind)
    labels = [f", {name}" if at else start + name for at, name in enumerate(names)]
    label_at, count = tables.of_texts([*labels, end]), len(kind)

    def shown(obj: Any) -> Any:
        text = label_at(0)
        for at in range(count):
            text += _shown_item(obj, at) + label_at(at + 1)
        return text

    return shown if labels else lambda obj: start + end


def _of_container(start: str, end: str, empty: str) -> Callable[[Any], str]:
    return lambda obj: start + ", ".join([repr(item) for item in obj]) + end if len(obj) else empty


@intrinsic
def _value_of(typing_context: Typing, member: Type) -> Intrinsic:
    """Numba's `value` counts no reference, so each use of it would release a string once more."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        return impl_ret_borrowed(context, builder, member.dtype, args[0])

    return member.dtype(member), generate


def _of_member(kind: Type, show: Callable[[Any], str], otherwise: Any) -> Callable[[Any], str] | None:
    """A combination of flags is no member of its class."""
    members = list(kind.instance_class.__members__.values())
    values = [each.value for each in members]
    text_at = tables.of_texts([*map(show, members)])
    count = len(members)
    if kind.dtype == types.unicode_type:
        value_at = tables.of_texts(values)
    elif isinstance(kind.dtype, types.Number | types.Boolean):
        numbers = np.array(values, as_dtype(kind.dtype))
        value_at = jitable(lambda at: numbers[at])
    else:
        return None

    def shown(obj: Any) -> Any:
        for at in range(count):
            if value_at(at) == _value_of(obj):
                return text_at(at)
        return otherwise(obj)

    return shown


def _repr(own: Func, obj: Type) -> Func | None:
    # Numba's `str` ends here too.
    kind = types.unliteral(obj)
    if not _is_plain(kind):
        return None
    if isinstance(kind, types.Optional):
        return lambda obj: "None" if obj is None else repr(_nonoptional(obj))
    if _has_method(kind, "__repr__"):
        return None
    if isinstance(kind, types.BaseTuple):
        return _of_tuple(kind)
    if isinstance(kind, types.List | types.Set):
        return (
            _of_container("[", "]", "[]")
            if isinstance(kind, types.List)
            else _of_container("{", "}", "set()")
        )
    if isinstance(kind, types.EnumMember):
        return _of_member(kind, repr, own)
    if isinstance(kind, types.Float | types.Complex):
        return floats.shown(kind)
    if isinstance(kind, types.Boolean):
        return lambda obj: "True" if obj else "False"
    return (lambda obj: "None") if isinstance(kind, types.NoneType) else None


def _str(own: Func, object: Given = "") -> Func | None:
    kind = plain_type(object) if isinstance(object, types.Type) else None
    if not isinstance(kind, types.EnumMember) or any(_has_method(kind, n) for n in ("__str__", "__repr__")):
        return None
    if not (of_member := _of_member(kind, str, repr)):
        return None
    shown = jitable(of_member)
    if isinstance(object, types.Optional):
        return lambda object="": "None" if object is None else shown(_nonoptional(object))
    return lambda object="": shown(object)


CURES = (Override(repr, _repr), Override(str, _str))
