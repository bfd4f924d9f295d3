"""An ElementwiseKernel indexes a table of another shape and order by itself."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl.elementwise import ElementwiseKernel

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    dc, table = cla.to_device(queue, c), cla.to_device(queue, f)[:, :2]
    ElementwiseKernel(context, "float *x, float *table", "x[i] += table[i % 6]")(dc, table)
    return dc.get()


def reference():
    return c + np.tile(f[:, :2].ravel("F"), 2).reshape(3, 4)
