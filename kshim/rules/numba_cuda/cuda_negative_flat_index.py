"""In a CUDA kernel, a negative index of `a.flat` counts from the end.

Trigger: `a.flat` is indexed by a signed number, or by a narrow unsigned one. This is
`negative-flat-index` for numba-cuda's own copy of Numba's compiler.

Before::

    a.flat[i]

After::

    a.flat[i + a.size if i < 0 else i]

Indices that were inside the array reach the same element.

To avoid it: Count from the start: `a.flat[a.size - 1]`.
"""

from kshim.rules.numba.support.flat_indices import cures
from kshim.rules.numba_cuda.support.compiler import on_copy

ID = "cuda-negative-flat-index"
GROUP = "conformance"

CURES = on_copy(cures, ID, "typed_passes")
