"""A typed container or a jitclass instance lives on after `print` or an `objmode` block has used it.

Numba takes a reference, and gives it to a Python object, which releases it. The pass that removes needless
counting does not see that release. It pairs the reference with a later one of the function's own and removes
both, so the container is freed while it is in use.

Before::

    incref(d); print(box(d))    # the box releases a reference
    for key in d: ...

After::

    incref(d); hidden_incref(d); print(box(d)); decref(d)
    for key in d: ...

To avoid it: Print the items, or a copy, and not the container itself.
"""

from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Func, PythonAPI, Type, Value
from kshim.rules.wrapping import around

ID = "counted-boxes"
GROUP = "miscompilation"
BY_RELEASE = False
AFTER = {"constructed-jitclasses": "its reference must span all of the boxing"}
_KEPT_BY_THE_BOX = (types.DictType, types.ListType, types.ClassInstanceType, types.StructRef)


def _is_kept(kind: Type) -> bool:
    return isinstance(kind, _KEPT_BY_THE_BOX) or type(kind).__name__ == "SetType"


def _from_native_value(
    self: PythonAPI, typ: Type, val: Value, *args: object, original: Func, **kwargs: object
) -> object:
    context, builder = self.context, self.builder
    # A function's wrapper boxes its result last, when it holds no other reference.
    if not (_is_kept(typ) and context.enable_nrt) or builder.function.name.startswith("_ZN7cpython"):
        return original(self, typ, val, *args, **kwargs)
    journal.fired(ID)
    for _, meminfo in context.nrt.get_meminfos(builder, typ, val):
        with builder.if_then(cgutils.is_not_null(builder, meminfo), likely=True):
            count = builder.bitcast(meminfo, cgutils.intp_t.as_pointer())
            builder.atomic_rmw("add", count, cgutils.intp_t(1), "monotonic")
    box = original(self, typ, val, *args, **kwargs)
    context.nrt.decref(builder, typ, val)
    return box


CURES = (around("numba.core.pythonapi:PythonAPI.from_native_value", _from_native_value),)
