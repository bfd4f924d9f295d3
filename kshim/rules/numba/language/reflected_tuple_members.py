"""A change to a list or a set that arrives inside a tuple reaches the caller.

Numba works on a copy of each list or set, and writes it back when the function returns. It forgets those in
a tuple, and so those among `*args`.

Before::

    def kernel(pair): pair[0].append(1)     # the caller's list stays as it was

After::

    def kernel(pair): pair[0].append(1)     # the caller's list has grown

One whose items end up as they were, as after sorting a sorted list, keeps its own items. It covers
lists of numbers, of tuples of numbers and of strings, and sets of integers and of strings.

To avoid it: Pass the list as an argument of its own, or use `numba.typed.List`.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.cpython.setobj import SetInstance

from kshim.core import journal
from kshim.ir.hints import Func, PythonAPI, Type, Value
from kshim.rules.wrapping import around

ID = "reflected-tuple-members"
GROUP = "conformance"
_PY_EQ = 2
_PLAIN = types.Number | types.Boolean
_EXACT = types.Integer | types.Boolean | types.UnicodeType


def _is_written_back(kind: Type) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_is_written_back, kind))
    # Other items cannot be compared with the old ones, nor can a NaN in a set.
    is_list = isinstance(kind, types.List) and _is_plain(kind.dtype)
    is_exact = isinstance(kind, types.List | types.Set) and isinstance(kind.dtype, _EXACT)
    return (is_list or is_exact) and kind.reflected


def _has_its_old_items(python: PythonAPI, kind: Type, items: ListInstance) -> Value:
    """For a list of plain values. It goes by their bits, since NaN equals nothing."""
    builder, packer = python.builder, python.context.get_arg_packer([kind.dtype])
    is_same = cgutils.alloca_once_value(
        builder, builder.icmp_signed("==", items.size, python.list_size(items.parent))
    )
    with builder.if_then(builder.load(is_same)), cgutils.for_range(builder, items.size) as loop:
        old = python.to_native_value(kind.dtype, python.list_getitem(items.parent, loop.index)).value
        for pair in zip(
            *(packer.as_arguments(builder, [v]) for v in (old, items.getitem(loop.index))), strict=True
        ):
            bits = ir.IntType(8 * python.context.get_abi_sizeof(pair[0].type))
            is_equal = builder.icmp_unsigned("==", *(builder.bitcast(each, bits) for each in pair))
            builder.store(builder.and_(builder.load(is_same), is_equal), is_same)
    return builder.load(is_same)


def _is_plain(kind: Type) -> bool:
    return all(map(_is_plain, kind)) if isinstance(kind, types.BaseTuple) else isinstance(kind, _PLAIN)


def _mark_clean_if_equal(python: PythonAPI, kind: Type, value: Value) -> None:
    """Writing back would make Python's scalars of NumPy's."""
    context, builder = python.context, python.builder
    container = (SetInstance if isinstance(kind, types.Set) else ListInstance)(context, builder, kind, value)
    with builder.if_then((container.payload if isinstance(kind, types.Set) else container).dirty):
        if isinstance(kind, types.List) and _is_plain(kind.dtype):
            is_same = _has_its_old_items(python, kind, container)
        else:
            orphan = context.make_helper(builder, kind, value)
            orphan.parent = python.get_null_object()
            context.nrt.incref(builder, kind, value)
            now = python.from_native_value(kind, orphan._getvalue())
            signature = ir.FunctionType(cgutils.int32_t, [python.pyobj, python.pyobj, cgutils.int32_t])
            compare = cgutils.get_or_insert_function(builder.module, signature, "PyObject_RichCompareBool")
            answer = builder.call(compare, [now, container.parent, cgutils.int32_t(_PY_EQ)])
            is_same = builder.icmp_signed("==", answer, answer.type(1))
            python.decref(now)
        with builder.if_then(is_same):
            container.set_dirty(False)


def _reflect(self: PythonAPI, typ: Type, val: Value, *args: Any, original: Func, **kwargs: Any) -> Any:
    if not (isinstance(typ, types.BaseTuple) and _is_written_back(typ)):
        return original(self, typ, val, *args, **kwargs)
    journal.fired(ID)
    failed = cgutils.false_bit
    for at, member in enumerate(typ):
        if _is_written_back(member):
            value = self.builder.extract_value(val, at)
            if not isinstance(member, types.BaseTuple):
                _mark_clean_if_equal(self, member, value)
            failed = self.builder.or_(
                failed, _reflect(self, member, value, *args, original=original, **kwargs)
            )
    return failed


CURES = (around("numba.core.pythonapi:PythonAPI.reflect_native_value", _reflect),)
