"""`functools.reduce` under `parallel=True` gives what it gives without.

Numba's parallel loop works in the type of the items, so it truncates a start such as 0.5. It also returns the
start as it is if the function chooses between its operands with `if`, `or` or `and`.

Before::

    reduce(lambda x, y: x if x > y else y, values, 0.0)     # 0.0

After::

    reduce(lambda x, y: x if x > y else y, values, 0.0)     # the largest, found in one thread

This covers such a function, and a start that is a constant with a fraction.
"""

from collections.abc import Callable
from copy import copy
from dis import get_instructions, hasjabs, hasjrel
from functools import reduce
from typing import Any

from numba.core.ir_utils import find_const, get_definition, guard

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.numba.callees import calls_to, value_of


def _needs_order(func_ir: Any, call: Any) -> bool:
    if len(call.args) != 3:
        return False
    step, start = call.args[0], guard(find_const, func_ir, call.args[2])
    function, definition = (
        getattr(value_of(func_ir, step), "py_func", None),
        guard(get_definition, func_ir, step),
    )
    code = definition.code if getattr(definition, "op", "") == "make_function" else function
    chooses = code and any(each.opcode in (*hasjabs, *hasjrel) for each in get_instructions(code))
    return bool(chooses or (isinstance(start, float) and start % 1 > 0))


def _wrap(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def run(self: Any) -> Any:
        calls = calls_to(self.func_ir, reduce) if self.parallel_options.reduction else ()
        if any(_needs_order(self.func_ir, statement.value) for _, statement in calls):
            journal.fired("exact-parallel-reduce")
            # This pass then writes each `reduce` as a plain loop. The others keep the function's options.
            self.parallel_options = copy(self.parallel_options)
            self.parallel_options.reduction = False
        return original(self)

    return run


CURES = (Patch("numba.core.inline_closurecall:InlineClosureCallPass.run", ("self",), _wrap),)
