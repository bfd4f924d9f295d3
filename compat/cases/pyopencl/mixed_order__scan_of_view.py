"""Running totals of a column and of a row, which a scan reads from the buffer's start."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

c = np.arange(12, dtype=np.float32).reshape(3, 4)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    dc = cla.to_device(queue, c)
    return cla.cumsum(dc[:, 1]).get(), cla.cumsum(dc[2]).get()


def reference():
    return np.cumsum(c[:, 1]), np.cumsum(c[2])
