"""In a CUDA kernel, a store through a view is not dropped as dead.

Trigger: a kernel holds an inner function, so that dead code is removed, and stores through a view that
comes from iteration or from a device function. This is `keep-aliased-stores` for numba-cuda's own copy of
Numba's compiler.

Before::

    for row in m:
        pass                   # was: row[j] = value()

After::

    for row in m:
        row[j] = value()

The rule only adds to what is known of aliases. Stores to arrays that nothing else reaches still go.

To avoid it: Store into the array itself, as in `m[i, j] = x`, and not into a view of it.
"""

from kshim.rules.numba.support.aliased_stores import cures
from kshim.rules.numba_cuda.support.compiler import on_copy

ID = "cuda-keep-aliased-stores"
GROUP = "miscompilation"

CURES = on_copy(cures, ID, "ir_utils", "untyped_passes")
