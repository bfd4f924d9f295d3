"""The index of `prange(n)` is signed, as that of `range(n)` is.

Numba's manual says that this index is unsigned, so `-i` is a huge number and a mix with signed integers
becomes a float. Programs may rely on that, and an unsigned index saves the test for a negative one at each
array access, so the rule is off until enabled.

Before::

    for i in prange(n):
        out[i] = a[-i]

After::

    for i in prange(0, n):
        out[i] = a[-i]

Numba gives a signed index to a loop whose start is written out. The iterations are the same.

To avoid it: Convert the index before calculating with it: `np.int64(i)`.
"""

from numba import prange
from numba.core import ir

from kshim.core.cures import Pass
from kshim.ir.hints import State
from kshim.ir.numba.callees import calls_to, define_before

ID = "signed-prange-index"
GROUP = "opt-in"
BY_DESIGN = True


def _write_start(state: State) -> bool:
    if not state.flags.auto_parallel.enabled:
        return False
    loops = [(block, call) for block, call in calls_to(state.func_ir, prange) if len(call.value.args) == 1]
    for block, call in loops:
        call.value.args = [define_before(state.func_ir, block, call, ir.Const(0, call.loc)), *call.value.args]
    return bool(loops)


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _write_start),)
