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

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.cpython.setobj import SetInstance

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.handover import holding
from kshim.rules.numba.support.holders import COPIED, NOTING_HOLDERS, held_by, near_holder

ID = "fresh-stored-containers"
GROUP = "opt-in"
BY_RELEASE = True
_held: ContextVar[frozenset[Any]] = ContextVar("held", default=frozenset())
"""The types of the containers that the function which is being lowered can reach through a holder."""


def _noting_held(original: Callable[[Any], None]) -> Callable[[Any], None]:
    def lower(self: Any) -> None:
        with holding(_held, held_by(self.fndesc.argtypes or ())):
            original(self)

    return lower


def _payload(container: Any) -> Any:
    return container.payload if isinstance(container, SetInstance) else container._payload


def _marking(original: Callable[[Any, bool], None]) -> Callable[[Any, bool], None]:
    """Numba marks a change only if the type is reflected."""

    def set_dirty(self: Any, val: bool) -> None:
        if val and not self._ty.reflected and self._ty in _held.get():
            _payload(self).dirty = cgutils.true_bit
        original(self, val)

    return set_dirty


def _without_stale_parent(original: Callable[..., Any]) -> Callable[..., Any]:
    def from_native_value(self: Any, typ: Any, val: Any, *args: Any, **kwargs: Any) -> Any:
        if near_holder.get() and isinstance(typ, COPIED):
            journal.fired(ID)
            instance = SetInstance if isinstance(typ, types.Set) else ListInstance
            is_changed = _payload(instance(self.context, self.builder, typ, val)).dirty
            copy = self.context.make_helper(self.builder, typ, val)
            copy.parent = self.builder.select(is_changed, self.get_null_object(), copy.parent)
            val = copy._getvalue()
        return original(self, typ, val, *args, **kwargs)

    return from_native_value


CURES = (
    NOTING_HOLDERS,
    Patch("numba.core.lowering:BaseLower.lower", ("self",), _noting_held),
    Patch("numba.cpython.listobj:ListInstance.set_dirty", ("self", "val"), _marking),
    Patch("numba.cpython.setobj:SetInstance.set_dirty", ("self", "val"), _marking),
    Patch("numba.core.pythonapi:PythonAPI.from_native_value", ("self", "typ", "val"), _without_stale_parent),
)
