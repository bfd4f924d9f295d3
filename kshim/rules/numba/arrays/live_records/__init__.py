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

from typing import TYPE_CHECKING, Any

from numba.core import types

from kshim.core.cures import Pass
from kshim.ir.hints import Builder, CallWrapper, Func, Lower, PythonAPI, State, Stmt, Type
from kshim.ir.notes import Note
from kshim.rules.numba.arrays.live_records.marks import OWNERS, RECURSES, ROOM
from kshim.rules.wrapping import around

if TYPE_CHECKING:
    from kshim.rules.numba.arrays.live_records.ledger import Ledger

ID = "live-records"
GROUP = "miscompilation"
AFTER = {"raise-from-ufuncs": "records must also be released at the error exits that it adds"}
_ledger: Note["Ledger"] = Note("ledger")


def _note_recursion(state: State) -> None:
    """Of functions that call each other, only the last to be compiled has a call of that kind."""
    for call in (kind for kind in state.typemap.values() if type(kind) is types.RecursiveCall):
        callers = [frame.func_id for frame in state.typingctx.callstack]
        called = call.dispatcher_type.dispatcher.py_func
        depth = next((at + 1 for at, each in enumerate(callers) if each.func is called), 0)
        for each in (state.func_id, *callers[:depth]):
            RECURSES[each] = True


def _run(state: State) -> bool:
    if not state.typemap:
        return False
    _note_recursion(state)
    if not any(isinstance(kind, types.Record) for kind in state.typemap.values()):
        return False
    from kshim.rules.numba.arrays.live_records import callers, lifetimes

    callers.mark_calls(state)
    return lifetimes.extend(state)


def _lower_function_body(self: Lower, *, original: Func) -> object:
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


def _lower_inst(self: Lower, inst: Stmt, *, original: Func) -> None:
    since = len(self.function.blocks)
    ROOM[self.builder] = ROOM.get(inst)
    original(self, inst)
    if ledger := _ledger.get(self):
        ledger.follow(inst, since)


def _build_wrapper(
    self: CallWrapper, api: PythonAPI, builder: Builder, *args: object, original: Func
) -> None:
    """The interpreter gets a copy of the record at once."""
    ROOM[builder] = "own"
    original(self, api, builder, *args)


def _call_function(
    self: Any, builder: Builder, callee: Any, resty: Type, *args: object, original: Func, **kwargs: object
) -> object:
    result = original(self, builder, callee, resty, *args, **kwargs)
    if type(resty) is types.Record and (room := ROOM.get(builder)):
        from kshim.rules.numba.arrays.live_records import rooms

        rooms.offer(builder, resty.size, room == "given")
    return result


CURES = (
    Pass("numba.core.typed_passes:IRLegalization", _run, "after"),
    around("numba.core.lowering:BaseLower.lower_function_body", _lower_function_body),
    around("numba.core.lowering:Lower.lower_inst", _lower_inst),
    around("numba.core.callwrapper:PyCallWrapper.build_wrapper", _build_wrapper),
    around("numba.core.callconv:CPUCallConv.call_function", _call_function),
)
