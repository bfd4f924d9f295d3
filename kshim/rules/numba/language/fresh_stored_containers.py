"""A Python list or set in a jitclass or a typed container comes back with compiled code's changes.

Numba stores a copy of the items and the address of the Python object. It later returns that object, even if
compiled code has changed the copy since.

Before::

    stack = Stack(first); stack.push(3)
    stack.items             # `first`, without the 3

After::

    stack = Stack(first); stack.push(3)
    stack.items             # a new list, with the 3

One that has not been changed is still the very object that was stored. Where the field's type is not
reflected, only the changes of a function that is given the holder are noticed.

It is off until enabled, since a list whose change was undone also comes back as another object. Compiled code
still does not see the interpreter's later changes.

To avoid it: Store a `numba.typed.List`, or a copy that compiled code has made.
"""

from contextvars import ContextVar
from typing import Any

from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.cpython.setobj import SetInstance

from kshim.core import journal
from kshim.ir.hints import Container, Func, Lower, PythonAPI, Type, Value
from kshim.rules.numba.support.holders import COPIED, NOTING_HOLDERS, held_by, near_holder
from kshim.rules.wrapping import around, holding

ID = "fresh-stored-containers"
GROUP = "opt-in"
_held: ContextVar[frozenset[Any]] = ContextVar("held", default=frozenset())
"""The types of the containers that the function which is being lowered can reach through a holder."""


def _noting_held(self: Lower, *, original: Func) -> None:
    with holding(_held, held_by(self.fndesc.argtypes or ())):
        original(self)


def _payload(container: Container) -> Any:
    return container.payload if isinstance(container, SetInstance) else container._payload


def _marking(self: Container, val: bool, *, original: Func) -> None:
    """Numba marks a change only if the type is reflected."""
    if val and not self._ty.reflected and self._ty in _held.get():
        _payload(self).dirty = cgutils.true_bit
    original(self, val)


def _without_stale_parent(
    self: PythonAPI, typ: Type, val: Value, *args: object, original: Func, **kwargs: object
) -> object:
    if near_holder.get() and isinstance(typ, COPIED):
        journal.fired(ID)
        instance = SetInstance if isinstance(typ, types.Set) else ListInstance
        is_changed = _payload(instance(self.context, self.builder, typ, val)).dirty
        copy = self.context.make_helper(self.builder, typ, val)
        copy.parent = self.builder.select(is_changed, self.get_null_object(), copy.parent)
        val = copy._getvalue()
    return original(self, typ, val, *args, **kwargs)


CURES = (
    NOTING_HOLDERS,
    around("numba.core.lowering:BaseLower.lower", _noting_held),
    around("numba.cpython.listobj:ListInstance.set_dirty", _marking),
    around("numba.cpython.setobj:SetInstance.set_dirty", _marking),
    around("numba.core.pythonapi:PythonAPI.from_native_value", _without_stale_parent),
)
