"""Add two contiguous blocks of rows that start at an offset."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    dc, df = cla.to_device(queue, c), cla.to_device(queue, f)
    return (dc[1:] + dc[:-1]).get(), (df[:, 1:] + df[:, :-1]).get()


def reference():
    return c[1:] + c[:-1], f[:, 1:] + f[:, :-1]
