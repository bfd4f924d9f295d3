"""`functools.reduce` under `parallel=True` gives what it gives without.

Numba's parallel loop returns the start as it is if the function chooses between its operands with `if`,
`or` or `and`.

Before::

    reduce(lambda x, y: x if x > y else y, values, 0.0)     # 0.0

After::

    reduce(lambda x, y: x if x > y else y, values, 0.0)     # the largest, found in one thread

Any other `reduce` of the same function then runs in one thread too.
"""

from collections.abc import Callable
from copy import copy
from dis import get_instructions, hasjabs, hasjrel
from functools import reduce
from typing import Any

from numba.core.ir_utils import get_definition, guard

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.numba.callees import calls_to, value_of


def _chooses(func_ir: Any, step: Any) -> bool:
    definition = guard(get_definition, func_ir, step)
    is_inner = getattr(definition, "op", "") == "make_function"
    code = definition.code if is_inner else getattr(value_of(func_ir, step), "py_func", None)
    return bool(code and any(each.opcode in (*hasjabs, *hasjrel) for each in get_instructions(code)))


def _wrap(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def run(self: Any) -> Any:
        calls = calls_to(self.func_ir, reduce) if self.parallel_options.reduction else ()
        if any(_chooses(self.func_ir, step) for _, statement in calls for step in statement.value.args[:1]):
            journal.fired("exact-parallel-reduce")
            # This pass then writes each `reduce` as a plain loop. The others keep the function's options.
            self.parallel_options = copy(self.parallel_options)
            self.parallel_options.reduction = False
        return original(self)

    return run


CURES = (Patch("numba.core.inline_closurecall:InlineClosureCallPass.run", ("self",), _wrap),)
