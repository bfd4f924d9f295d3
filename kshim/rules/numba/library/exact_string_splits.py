"""`split`, `rsplit`, `partition` and `replace` of a string give Python's pieces.

| Call | Numba | Python |
| --- | --- | --- |
| `"a,,b".rsplit(",")` | `["a,", "b"]` | `["a", "", "b"]` |
| `"a b c".split(None, 1)` | `["a"]` | `["a", "b c"]` |
| `"a,b".split(",", -2)`, and `replace` with such a count | no split | every split |
| `"".replace("", "x")` | `"xx"` | `"x"` |
| `"a,b".partition(comma)`, where `comma` was made from wider text | not found | found |

Before::

    key, value = line.split(None, 1)    # the value is lost

After::

    key, value = line.split(None, 1)    # the rest of the line

To avoid it: Use `partition`, or `split` with a separator and no limit.
"""

from typing import Any

from numba.core import cgutils, types
from numba.cpython import unicode
from numba.cpython.unicode import _empty_string, _get_code_point, _set_code_point
from numba.cpython.unicode_support import _PyUnicode_IsSpace

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Signature, Type, Value
from kshim.rules.numba.support.arguments import is_absent
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.lowerings import Call

ID = "exact-string-splits"
GROUP = "conformance"


@jitable
def _past(text: Any, at: int, spaces: bool) -> int:
    while at < len(text) and bool(_PyUnicode_IsSpace(_get_code_point(text, at))) == spaces:
        at += 1
    return at


def _split(own: Func, a: Type, sep: Given = None, maxsplit: Given = -1) -> Func | None:
    def at_spaces(a: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        if maxsplit < 0:
            return own(a, sep, -1)
        pieces: list[str] = []
        start = _past(a, 0, True)
        while start < len(a):
            end = _past(a, start, False) if len(pieces) < maxsplit else len(a)
            pieces.append(a[start:end])
            start = _past(a, end, True)
        return pieces

    return at_spaces if is_absent(sep) and isinstance(maxsplit, types.Integer) else None


def _rsplit(own: Func, data: Type, sep: Given = None, maxsplit: Given = -1) -> Func | None:
    def rsplit(data: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        mark = str(sep)
        if len(mark) != 1:
            return own(data, sep, maxsplit)
        pieces: list[str] = []
        end, code = len(data), _get_code_point(mark, 0)
        for at in range(len(data) - 1, -1, -1):
            if len(pieces) == maxsplit:
                break
            if _get_code_point(data, at) == code:
                pieces.append(data[at + 1 : end])
                end = at
        pieces.append(data[:end])
        pieces.reverse()
        return pieces

    def unwrapping(data: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        # This raises for None, as Numba's own code does for an optional separator.
        return data.rsplit("" + sep, maxsplit)

    return None if is_absent(sep) else unwrapping if isinstance(sep, types.Optional) else rsplit


def _has_limit(signature: Signature) -> bool:
    return isinstance(signature.args[-1], types.Integer) and signature.args[-1].signed


def _limited(call: Call) -> Value:
    """Numba takes only -1 for no limit."""
    *others, limit = call.args
    if _has_limit(call.signature):
        limit = call.builder.select(cgutils.is_neg_int(call.builder, limit), limit.type(-1), limit)
    return call.own([*others, limit])


def _stored_as(sep: Any, text: Any) -> Any:
    """The separator, with characters of the size of the text's if they fit."""
    for at in range(len(sep)):
        if _get_code_point(sep, at) >> 8 * text._kind:
            return sep
    narrow = _empty_string(text._kind, len(sep))
    for at in range(len(sep)):
        _set_code_point(narrow, at, _get_code_point(sep, at))
    return narrow


def _with_narrow_separator(call: Call) -> Value:
    """Numba does not look for a separator whose characters are stored wider than the text's."""
    context, builder, kind = call.context, call.builder, types.unicode_type
    text, sep, *others = call.args
    is_wider = builder.icmp_signed(
        ">", *(context.make_helper(builder, kind, each).kind for each in (sep, text))
    )
    chosen = cgutils.alloca_once_value(builder, sep)
    with builder.if_then(is_wider, likely=False):
        builder.store(context.compile_internal(builder, _stored_as, kind(kind, kind), [sep, text]), chosen)
    result = call.own([text, builder.load(chosen), *others])
    with builder.if_then(is_wider, likely=False):
        context.nrt.decref(builder, kind, builder.load(chosen))
    return result


def _search(signature: Signature) -> Func | None:
    return _with_narrow_separator if signature.args[:2] == (types.unicode_type,) * 2 else None


def _replaced(call: Call) -> Value:
    """In an empty string, Numba finds the empty string twice. So half of its result is right."""
    context, builder = call.context, call.builder
    text, old, new, found = (
        context.make_helper(builder, types.unicode_type, each) for each in (*call.args[:3], _limited(call))
    )
    is_doubled = builder.and_(
        cgutils.is_null(builder, builder.or_(text.length, old.length)),
        cgutils.is_not_null(builder, found.length),
    )
    found.length = builder.select(is_doubled, new.length, found.length)
    return found._getvalue()


def _replace(signature: Signature) -> Func | None:
    return (
        _replaced if all(types.unliteral(kind) == types.unicode_type for kind in signature.args[:3]) else None
    )


# A wrapper in Python would have these large functions optimised a second time.
CURES = (
    Override(
        (types.UnicodeType, "split"),
        lambda signature: _limited if _has_limit(signature) else None,
        "lowering",
    ),
    Override((types.UnicodeType, "replace"), _replace, "lowering"),
    *(
        Override((types.UnicodeType, name), _search, "lowering")
        for name in ("rsplit", "partition", "rpartition")
    ),
    Override(unicode.unicode_split, _split),
    Override(unicode.unicode_rsplit, _rsplit),
)
