"""A change to a list or a set that arrives inside a tuple reaches the caller.

Numba works on a copy of each list or set, and writes it back when the function returns. It forgets those in
a tuple, and so those among `*args`.

Before::

    def kernel(pair): pair[0].append(1)     # the caller's list stays as it was

After::

    def kernel(pair): pair[0].append(1)     # the caller's list has grown

One whose numbers end up as they were, as after sorting a sorted list, keeps its own items.

To avoid it: Pass the list as an argument of its own, or use `numba.typed.List`.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.cpython.setobj import SetInstance

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.hints import Func, PythonAPI, Type, Value

ID = "reflected-tuple-members"
GROUP = "conformance"
_PY_EQ = 2


def _is_written_back(kind: Type) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_is_written_back, kind))
    # Numba can read a list of lists, but not write it back.
    return isinstance(kind, types.List | types.Set) and kind.reflected and not kind.dtype.reflected


def _mark_clean_if_equal(python: PythonAPI, kind: Type, value: Value) -> None:
    """Writing back would make Python's numbers of NumPy's."""
    context, builder = python.context, python.builder
    container = (SetInstance if isinstance(kind, types.Set) else ListInstance)(context, builder, kind, value)
    with builder.if_then((container.payload if isinstance(kind, types.Set) else container).dirty):
        orphan = context.make_helper(builder, kind, value)
        orphan.parent = python.get_null_object()
        context.nrt.incref(builder, kind, value)
        now = python.from_native_value(kind, orphan._getvalue())
        signature = ir.FunctionType(cgutils.int32_t, [python.pyobj, python.pyobj, cgutils.int32_t])
        compare = cgutils.get_or_insert_function(builder.module, signature, "PyObject_RichCompareBool")
        answer = builder.call(compare, [now, container.parent, cgutils.int32_t(_PY_EQ)])
        python.decref(now)
        with builder.if_then(builder.icmp_signed("==", answer, answer.type(1))):
            container.set_dirty(False)


def _wrap(original: Func) -> Func:
    def reflect_native_value(self: PythonAPI, typ: Type, val: Value, *args: Any, **kwargs: Any) -> Any:
        if not (isinstance(typ, types.BaseTuple) and _is_written_back(typ)):
            return original(self, typ, val, *args, **kwargs)
        journal.fired(ID)
        failed = cgutils.false_bit
        for at, member in enumerate(typ):
            if _is_written_back(member):
                value = self.builder.extract_value(val, at)
                if isinstance(member, types.List | types.Set) and isinstance(member.dtype, types.Number):
                    _mark_clean_if_equal(self, member, value)
                failed = self.builder.or_(failed, reflect_native_value(self, member, value, *args, **kwargs))
        return failed

    return reflect_native_value


CURES = (Patch("numba.core.pythonapi:PythonAPI.reflect_native_value", ("self", "typ", "val"), _wrap),)
