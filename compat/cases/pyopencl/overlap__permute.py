"""Gather a vector into itself."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

start = np.arange(3, 5003, dtype=np.float32)
order = np.arange(5000, dtype=np.int32)[::-1].copy()


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    a = cla.to_device(queue, start)
    cla.take(a, cla.to_device(queue, order), out=a)
    return a.get()


def reference():
    return start[order]
