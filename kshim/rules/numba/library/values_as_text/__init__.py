"""`str`, `repr` and f-strings show floats, None, members of enums, tuples, lists and sets as Python does.

For these, Numba gives the name of the type. Its `repr` of a string escapes nothing.

Before::

    f"at {x}"       # at <object type:float64>

After::

    f"at {x}"       # at 2.5

Compiled code makes the text by itself, so it needs neither the interpreter nor its lock. A type that the
program has taught Numba to show is left alone.
"""

from collections.abc import Callable
from typing import Any

from numba.core import types
from numba.core.registry import cpu_target
from numba.cpython.unicode import unicode_repr
from numba.extending import intrinsic, register_jitable
from numba.typed.typedobjectutils import _nonoptional

from kshim.rules.numba.library.values_as_text import floats, strings
from kshim.rules.numba.support.lowerings import plain_type

_PLAIN = types.Number | types.Boolean | types.NoneType | types.UnicodeType | types.EnumMember


def _is_plain(kind: Any) -> bool:
    kind = plain_type(kind)
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_plain, kind))
    return _is_plain(kind.dtype) if isinstance(kind, types.List | types.Set) else isinstance(kind, _PLAIN)


def _has_method(kind: Any, name: str) -> bool:
    return cpu_target.typing_context.resolve_getattr(kind, name) is not None


@intrinsic
def _shown_items(typing_context: Any, items: Any) -> Any:
    """The `repr` of each item of a tuple. A loop could not take items of several types."""
    show = typing_context.resolve_value_type(repr)
    calls = [show.get_call_type(typing_context, (types.unliteral(kind),), {}) for kind in items]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        texts = []
        for at, call in enumerate(calls):
            item = context.cast(builder, builder.extract_value(args[0], at), items[at], call.args[0])
            text = context.get_function(show, call)(builder, [item])
            texts.append(context.cast(builder, text, call.return_type, types.unicode_type))
        return context.make_tuple(builder, signature.return_type, texts)

    return types.UniTuple(types.unicode_type, len(items))(items), generate


def _of_tuple(kind: Any) -> Callable[[Any], str]:
    is_named = isinstance(kind, types.BaseNamedTuple)
    start = f"{kind.instance_class.__name__}(" if is_named else "("
    end = ",)" if len(kind) == 1 and not is_named else ")"
    names = [f"{field}=" for field in kind.fields] if is_named else [""] * len(kind)
    labels = tuple(f", {name}" if at else name for at, name in enumerate(names))

    def shown(obj: Any) -> str:
        text = start
        for at, item in enumerate(_shown_items(obj)):
            text += labels[at] + item
        return text + end

    return shown if labels else lambda obj: start + end


def _of_container(start: str, end: str, empty: str) -> Callable[[Any], str]:
    return lambda obj: start + ", ".join([repr(item) for item in obj]) + end if len(obj) else empty


def _of_member(kind: Any, show: Callable[[Any], str], otherwise: Any) -> Callable[[Any], str]:
    """A combination of flags is no member of its class."""
    members = kind.instance_class.__members__.values()
    values, texts = tuple(member.value for member in members), tuple(map(show, members))

    def shown(obj: Any) -> Any:
        for at, value in enumerate(values):
            if value == obj.value:
                return texts[at]
        return otherwise(obj)

    return shown


def _repr(own: Any, obj: Any) -> Any:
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


def _str(own: Any, object: Any = "") -> Any:
    kind = plain_type(object) if isinstance(object, types.Type) else None
    if not isinstance(kind, types.EnumMember) or any(_has_method(kind, n) for n in ("__str__", "__repr__")):
        return None
    shown = register_jitable(_of_member(kind, str, repr))
    if isinstance(object, types.Optional):
        return lambda object="": "None" if object is None else shown(_nonoptional(object))
    return lambda object="": shown(object)


OVERRIDES = {repr: _repr, str: _str, unicode_repr: strings.quoted}
