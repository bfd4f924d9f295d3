"""A record keeps its array alive.

In compiled code a record is a bare address within an array. Numba frees the array after the array's last use,
so the record then shares its memory with whatever is allocated next.

Before::

    scratch = np.zeros(1, dtype)
    point = scratch[0]
    del scratch
    point.x = 1

After::

    scratch = np.zeros(1, dtype)
    point = scratch[0]
    point.x = 1
    del scratch

Only the place of the release moves. A record of up to 1 KiB that is returned from an array that the function
has made and kept to itself is first copied to the caller's stack. A compiled caller offers that room only if
it is done with the record before it makes the same call again, and, if it is recursive, only for a
record of up to 64 bytes. Generators, and records in containers, are not covered.

To avoid it: Keep the array, and index it each time: `points[0]["x"]`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numba.core import types

from kshim.core.cures import Pass, Patch
from kshim.ir.notes import Note
from kshim.rules.numba.arrays.live_records.marks import OWNERS, RECURSES, ROOM

if TYPE_CHECKING:
    from kshim.rules.numba.arrays.live_records.ledger import Ledger

ID = "live-records"
GROUP = "miscompilation"
AFTER = {"raise-from-ufuncs": "records must also be released at the error exits that it adds"}
_ledger: Note["Ledger"] = Note("ledger")


def _note_recursion(state: Any) -> None:
    """Of functions that call each other, only the last to be compiled has a call of that kind."""
    for call in (kind for kind in state.typemap.values() if type(kind) is types.RecursiveCall):
        callers = [frame.func_id for frame in state.typingctx.callstack]
        called = call.dispatcher_type.dispatcher.py_func
        depth = next((at + 1 for at, each in enumerate(callers) if each.func is called), 0)
        for each in (state.func_id, *callers[:depth]):
            RECURSES[each] = True


def _run(state: Any) -> bool:
    if not state.typemap:
        return False
    _note_recursion(state)
    if not any(isinstance(kind, types.Record) for kind in state.typemap.values()):
        return False
    from kshim.rules.numba.arrays.live_records import callers, lifetimes

    callers.mark_calls(state)
    return lifetimes.extend(state)


def _wrap_body(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def lower_function_body(self: Any) -> Any:
        owners = OWNERS.get(self.func_ir)
        if not owners:
            return original(self)
        # Numba gives no slot to a variable that only one block uses, whichever block releases it.
        self._singly_assigned_vars -= owners
        if not self.context.enable_nrt:
            return original(self)
        from kshim.rules.numba.arrays.live_records.ledger import Ledger

        _ledger[self] = Ledger(self, owners)
        result = original(self)
        _ledger[self].close()
        return result

    return lower_function_body


def _wrap_statement(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def lower_inst(self: Any, inst: Any) -> None:
        since = len(self.function.blocks)
        ROOM[self.builder] = ROOM.get(inst)
        original(self, inst)
        if ledger := _ledger.get(self):
            ledger.follow(inst, since)

    return lower_inst


def _wrap_python_caller(original: Callable[..., None]) -> Callable[..., None]:
    """The interpreter gets a copy of the record at once."""

    def build_wrapper(self: Any, api: Any, builder: Any, *args: Any) -> None:
        ROOM[builder] = "own"
        original(self, api, builder, *args)

    return build_wrapper


def _wrap_call(original: Callable[..., Any]) -> Callable[..., Any]:
    def call_function(self: Any, builder: Any, callee: Any, resty: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(self, builder, callee, resty, *args, **kwargs)
        if type(resty) is types.Record and (room := ROOM.get(builder)):
            from kshim.rules.numba.arrays.live_records import rooms

            rooms.offer(builder, resty.size, room == "given")
        return result

    return call_function


CURES = (
    Pass("numba.core.typed_passes:IRLegalization", _run, "after"),
    Patch("numba.core.lowering:BaseLower.lower_function_body", ("self",), _wrap_body),
    Patch("numba.core.lowering:Lower.lower_inst", ("self", "inst"), _wrap_statement),
    Patch(
        "numba.core.callwrapper:PyCallWrapper.build_wrapper", ("self", "api", "builder"), _wrap_python_caller
    ),
    Patch(
        "numba.core.callconv:CPUCallConv.call_function", ("self", "builder", "callee", "resty"), _wrap_call
    ),
)
