"""Run an ElementwiseKernel from a Fortran-order input to a C-order output."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl.elementwise import ElementwiseKernel

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    dc, df = cla.to_device(queue, c), cla.to_device(queue, f)
    ElementwiseKernel(context, "float *x, float *y", "y[i] = 3 * x[i]")(df, dc)
    return dc.get()


def reference():
    return 3 * f
