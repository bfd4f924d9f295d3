"""An array or list made in a parallel loop is hoisted out of it only if all iterations can share it.

Trigger: Numba is about to hoist a statement out of a `prange` body, and its result is still in use when the
statement runs again (kept in another variable, a view or a container), or has contents that the body changes.

Before::

    cur = np.empty(2)          # hoisted: prev and cur become one array
    for s in range(3):
        cur[:] = step(prev); prev = cur

After::

    for s in range(3):
        cur = np.empty(2)
        cur[:] = step(prev); prev = cur

The statement stays where it was written. Scratch arrays that die with their iteration are still hoisted.

A statement that may raise, such as `np.empty(n)`, is not taken out of its branch, inner loop or `try`.
Each thread still runs it only once, when it first gets there.

To avoid it: Make the array in a jitted function that the loop calls.
"""

from contextvars import ContextVar
from typing import Any

from kshim.core import journal
from kshim.ir.hints import Blocks, CallTable, Func, Stmt, TypeMap
from kshim.rules.wrapping import around, holding

ID = "safe-hoisting"
GROUP = "miscompilation"
_body: ContextVar[Any] = ContextVar("body", default=None)


def _hoist(
    parfor_params: Any, loop_body: Blocks, typemap: TypeMap, wrapped_blocks: Blocks, *, original: Func
) -> object:
    from kshim.rules.numba.dataflow.safe_hoisting import once
    from kshim.rules.numba.dataflow.safe_hoisting.body import Body

    with holding(_body, Body(wrapped_blocks, typemap)) as body:
        hoisted, not_hoisted = original(parfor_params, loop_body, typemap, wrapped_blocks)
    if body.waiting:
        hoisted += once.run_once(loop_body, body.waiting)
    return hoisted, not_hoisted


def _hoist_one(
    inst: Stmt,
    dep_on_param: list[str],
    call_table: CallTable,
    hoisted: list[Stmt],
    not_hoisted: Any,
    *args: object,
    original: Func,
) -> bool:
    body, invariant = _body.get(), len(dep_on_param)
    # Numba asks a second time about an allocation that has stayed.
    if body and id(inst) in body.waiting:
        return False
    is_hoisted = original(inst, dep_on_param, call_table, hoisted, not_hoisted, *args)
    if not (is_hoisted and body):
        return is_hoisted
    if reason := body.objection(inst):
        journal.fired(ID, f"line {inst.loc.line} stays in its loop: {reason}", at=inst.loc)
        del dep_on_param[invariant:]
        not_hoisted.append((hoisted.pop(), reason))
        return False
    body.invariant.add(id(inst))
    if body.must_wait(inst):
        journal.fired(ID, f"line {inst.loc.line} runs when it is first reached", at=inst.loc, guarded=True)
        body.waiting.add(id(hoisted.pop()))
        return False
    return True


_LOWERING = "numba.parfors.parfor_lowering"
CURES = (around(f"{_LOWERING}:hoist", _hoist), around(f"{_LOWERING}:_hoist_internal", _hoist_one))
