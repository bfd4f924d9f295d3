"""In a CUDA kernel, a variable that an inner function assigns is read where the source says.

Trigger: an inner function declares a variable `nonlocal`. This is `ordered-nonlocals` for numba-cuda's
own copy of Numba's compiler.

Before::

    t = tick()                 # written as: out[0] = k + tick()
    out[0] = k + t

After::

    s = k
    out[0] = s + tick()

That is Python's order. Variables that inner functions only read are compiled as before.

To avoid it: Pass the value to the inner function and return the new one, in place of `nonlocal`.
"""

from kshim.rules.numba.support.nonlocals import cures
from kshim.rules.numba_cuda.support.compiler import on_copy

ID = "cuda-ordered-nonlocals"
GROUP = "miscompilation"

CURES = on_copy(cures, ID, "interpreter", "ir_utils", "inline_closurecall")
