"""Run a ReductionKernel over two matrices of different order."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl.reduction import ReductionKernel

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    dc, df = cla.to_device(queue, c), cla.to_device(queue, f)
    k = ReductionKernel(context, np.float32, "0", "a + b", "fabs(x[i] - y[i])", "float *x, float *y")
    return k(dc, df).get()


def reference():
    return np.abs(c - f).sum()
