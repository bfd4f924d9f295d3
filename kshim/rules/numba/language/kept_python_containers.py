"""A Python list or set that is put in a typed list, a jitclass or a struct reference is not freed too soon.

Numba stores a copy of the items and the address of the Python object, but no reference to it. It later
returns whatever lies there.

Before::

    rows.append([1, 2])     # the Python list is freed at once
    rows[0]                 # some other object

After::

    rows.append([1, 2])     # the Python list lives as long as the copy
    rows[0]                 # that list

It is off until enabled, since a program that never reads the list back would hold it for nothing. A list and
its copy are released by a later call that stores another.

To avoid it: Store a `numba.typed.List`, or keep the Python list for as long as its holder.
"""

from collections import deque
from contextlib import suppress
from typing import Any

from numba.core import cgutils

from kshim.core import journal
from kshim.ir.hints import Func, PythonAPI, Type, Value
from kshim.rules.numba.support.holders import COPIED, NOTING_HOLDERS, near_holder
from kshim.rules.numba.support.python_calls import call_python
from kshim.rules.wrapping import around

ID = "kept-python-containers"
GROUP = "opt-in"
_RECHECKED = 3
"""More than one, so that the search for copies that are out of use keeps up with new ones."""
_kept: deque[tuple[object, Any]] = deque()


def keep(container: object, memory: Any) -> None:
    """`memory` is a counted reference to the copy. Cached code calls this by name."""
    with suppress(IndexError):
        for _ in range(_RECHECKED):
            if (oldest := _kept.popleft())[1].refcount > 1:
                _kept.append(oldest)
    _kept.append((container, memory))


def _keep_if_held(python: PythonAPI, kind: Type, obj: Value, value: Value) -> None:
    """After the call. The count of references is the first word of Numba's record of an allocation."""
    builder, record = python.builder, python.context.make_helper(python.builder, kind, value).meminfo
    with builder.if_then(cgutils.is_not_null(builder, record)):
        count = builder.load(builder.bitcast(record, cgutils.intp_t.as_pointer()))
        with builder.if_then(builder.icmp_signed(">", count, count.type(1))), python.err_push():
            python.context.nrt.incref(builder, kind, value)
            python.incref(obj)
            python.decref(call_python(python, keep, [obj, python.nrt_meminfo_as_pyobject(record)]))


def _keeping(self: PythonAPI, typ: Type, obj: Value, *, original: Func) -> object:
    native = original(self, typ, obj)
    if not (near_holder.get() and isinstance(typ, COPIED) and typ.reflected):
        return native
    journal.fired(ID)
    own_cleanup = native.cleanup

    def cleanup() -> None:
        _keep_if_held(self, typ, obj, native.value)
        own_cleanup()

    native.cleanup = cleanup
    return native


CURES = (NOTING_HOLDERS, around("numba.core.pythonapi:PythonAPI.to_native_value", _keeping))
