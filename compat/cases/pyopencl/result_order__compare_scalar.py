"""Compare a Fortran-order matrix with a number."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    df = cla.to_device(queue, f)
    return (df > 9).get() != 0


def reference():
    return f > 9
