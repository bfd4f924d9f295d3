"""Arithmetic and a reduction on operands that share an order."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    dc, df = cla.to_device(queue, c), cla.to_device(queue, f)
    return (dc * dc + 1).get(), (df - df * df).get(), cla.dot(df, df).get()


def reference():
    return c * c + 1, f - f * f, (f * f).sum()
