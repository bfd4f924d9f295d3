"""Add a float64 scalar to a Fortran-order float32 matrix."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    df = cla.to_device(queue, f)
    return (df + np.float64(1)).get()


def reference():
    return f + np.float64(1)
