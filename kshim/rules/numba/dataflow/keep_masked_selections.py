"""A masked selection is not read again from its source after either has changed.

Trigger: under ``parallel=True``, `t = b[m]` is later stored with `a[m] = t` or passed to `reduce`, and `t`,
`b` or `m` may change in between. Numba skips `t`, and reads `b` through the mask at the later place.

Before::

    t = b[m]
    b[:] = 0.0
    a[m] = b[m]                # written as: a[m] = t

After::

    t = b[m]
    b[:] = 0.0
    a[m] = t

The statement runs as it does without ``parallel=True``. With no change in between, it stays parallel.

To avoid it: Copy the selection: `t = b[mask].copy()`.
"""

from functools import reduce
from typing import Any

from numba.core import ir, types

from kshim.core.cures import Pass
from kshim.ir.hints import Code, State, Stmt
from kshim.ir.numba.callees import position
from kshim.rules.numba.support import serial_loops

ID = "keep-masked-selections"
GROUP = "miscompilation"
AFTER = {"rebound-array-reductions": "its copies must last until the loops are settled"}


def _selection_use(code: Code, statement: Stmt) -> Any:
    """The variable that Numba would trace back to a selection."""
    from kshim.ir.numba.code import expression

    if isinstance(statement, ir.SetItem):
        return statement.value if code.is_array(statement.index.name) else None
    call = expression(statement, "call")
    is_reduce = call and len(call.args) == 3 and code.global_value(call.func.name) is reduce
    return call.args[1] if is_reduce else None


def _is_stale(code: Code, selection: Stmt, use: Stmt) -> bool:
    from kshim.ir.numba import effects
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.code import between

    passed = between(code.blocks, selection, use)
    inputs = {var.name for var in selection.value.list_vars()}
    if any(isinstance(s, ir.Assign) and s.target.name in inputs for s in passed):
        return True
    writes = [touch for touch in effects.touches(code, passed) if touch.write]
    reads = [effects.Touch(name, deep=True) for name in (selection.target.name, *inputs)]
    return bool(writes and effects.conflict(Aliases(code), writes, reads))


def _hide_stale_selections(state: State) -> bool:
    if not any(isinstance(t, types.Array) and t.dtype == types.boolean for t in state.typemap.values()):
        return False
    from kshim.ir.numba.code import expression
    from kshim.ir.numba.emit import Emitter
    from kshim.ir.numba.reading import read_code

    code = read_code(state.func_ir.blocks, state.typemap)
    stale = []
    for block in state.func_ir.blocks.values():
        for statement in block.body:
            var = _selection_use(code, statement)
            selection: Any = code.definition(var.name) if var and code.is_array(var.name) else None
            load = expression(selection, "getitem")
            if load and code.selects_copy(load) and _is_stale(code, selection, statement):
                stale.append((block, statement, var))
    for block, statement, var in stale:
        serial_loops.note(state.func_ir)
        emit = Emitter(state.typingctx, state.typemap, state.calltypes, var)
        # Numba follows copies back to the selection, but not a cast.
        hidden = emit.assign(ir.Expr.cast(var, var.loc), state.typemap[var.name])
        state.func_ir._definitions[hidden.name] = [emit.body[0].value]
        if isinstance(statement, ir.SetItem):
            statement.value = hidden
        else:
            statement.value.args = [statement.value.args[0], hidden, statement.value.args[2]]
        block.body.insert(position(block.body, statement), emit.body[0])
    return bool(stale)


CURES = (serial_loops.NO_WARNING, Pass("numba.core.typed_passes:ParforPass", _hide_stale_selections))
