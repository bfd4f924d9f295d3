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
from collections.abc import Callable
from typing import Any

from numba.core import types
from numba.core.typing import signature

from kshim.core import journal
from kshim.core.cures import Patch

ID = "complete-device-reductions"
GROUP = "miscompilation"
_HELPERS = "numba_dpex.core.parfors.reduction_helper"
_JOINS = {operator.iadd: operator.add, operator.imul: operator.mul}


def _in_own_type(original: Callable[[Any, Any, Any], Any]) -> Callable[[Any, Any, Any], Any]:
    def array_type(self: Any, redtyp: Any, array: Any) -> Any:
        if isinstance(redtyp, types.Number):
            array = array.copy(dtype=types.unliteral(redtyp))
        return original(self, redtyp, array)

    return array_type


def _from_initial_value(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def copy_final_sum_to_host(self: Any, queue_ref: Any) -> None:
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

    return copy_final_sum_to_host


CURES = (
    Patch(
        f"{_HELPERS}:ReductionHelper._redtyp_to_redarraytype",
        ("self", "redtyp", "inputArrayType"),
        _in_own_type,
    ),
    Patch(
        f"{_HELPERS}:ReductionKernelVariables.copy_final_sum_to_host",
        ("self", "queue_ref"),
        _from_initial_value,
    ),
)
