"""An array that a generator yields and goes on using is not freed.

The caller of a generator owns what it yields. Numba hands over the reference that the generator's variable
holds, even where the generator still needs the variable, so the array has two owners and one reference.

Before::

    yield batch             # the caller frees it
    total += batch[0]

After::

    incref(batch)
    yield batch
    total += batch[0]

A value that the generator does not use again is handed over as it is.
"""

from collections.abc import Callable
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch


def _wrap(original: Callable[[Any, Any, Any], Any]) -> Callable[[Any, Any, Any], Any]:
    def lower_yield(self: Any, retty: Any, inst: Any) -> Any:
        name, kind = inst.value.name, self.typeof(inst.value.name)
        is_kept = name in self.generator_info.yield_points[inst.index].live_vars
        if (
            is_kept
            and self.context.enable_nrt
            and self.context.data_model_manager[kind].contains_nrt_meminfo()
        ):
            self.incref(kind, self.loadvar(name))
            journal.fired("counted-yields", f"the yield on line {inst.loc.line}")
        return original(self, retty, inst)

    return lower_yield


CURES = (Patch("numba.core.lowering:Lower.lower_yield", ("self", "retty", "inst"), _wrap),)
