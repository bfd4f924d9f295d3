"""Convert a Fortran-order matrix to integers."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    df = cla.to_device(queue, f)
    return df.astype(np.int32).get()


def reference():
    return f.astype(np.int32)
