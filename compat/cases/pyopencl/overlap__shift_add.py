"""Add each element to its right neighbour, in place."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

start = np.arange(3, 5003, dtype=np.float32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    a = cla.to_device(queue, start)
    a[1:] += a[:-1]
    return a.get()


def reference():
    a = start.copy()
    a[1:] += a[:-1]
    return a
