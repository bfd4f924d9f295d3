"""A numba-dpex reduction keeps its variable's initial value and type.

Trigger: in a ``@dpjit`` function, a ``prange`` loop that accumulates into a number. numba-dpex adds up in
the dtype of one of the loop's arrays, and copies the bytes of the total over the variable.

Before::

    total = bytes_of(sum(terms, dtype=a.dtype))

After::

    total = total + sum(terms, dtype=type(total))

A variable that starts at 0, or at 1 for a product, and has the array's dtype gets the same bits.

To avoid it: Start the reduction at zero, and add the initial value after the loop.
"""

import operator
from typing import Any

from numba.core import types
from numba.core.typing import signature

from kshim.core import journal
from kshim.ir.hints import Func, Type
from kshim.rules.wrapping import around

ID = "complete-device-reductions"
GROUP = "miscompilation"
_HELPERS = "numba_dpex.core.parfors.reduction_helper"
_JOINS = {operator.iadd: operator.add, operator.imul: operator.mul}


def _in_own_type(self: object, redtyp: Type, array: Type, *, original: Func) -> object:
    if isinstance(redtyp, types.Number):
        array = array.copy(dtype=types.unliteral(redtyp))
    return original(self, redtyp, array)


def _from_initial_value(self: Any, queue_ref: Any, *, original: Func) -> None:
    lowerer = self.lowerer
    numbers = [name for name in self.parfor_redvars if isinstance(lowerer.typeof(name), types.Number)]
    initial = {name: lowerer.builder.load(lowerer.getvar(name)) for name in numbers}
    original(self, queue_ref)
    for name, start in initial.items():
        kind, slot = lowerer.typeof(name), lowerer.getvar(name)
        join = lowerer.context.get_function(
            _JOINS[self.parfor_reddict[name].redop], signature(kind, kind, kind)
        )
        lowerer.builder.store(join(lowerer.builder, (start, lowerer.builder.load(slot))), slot)
        journal.fired(ID, f"{name.partition('.')[0]} keeps its value and type")


CURES = (
    around(
        f"{_HELPERS}:ReductionHelper._redtyp_to_redarraytype",
        _in_own_type,
        ("self", "redtyp", "inputArrayType"),
    ),
    around(f"{_HELPERS}:ReductionKernelVariables.copy_final_sum_to_host", _from_initial_value),
)
