"""Subtract the first element from all, itself included."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

start = np.arange(3, 5003, dtype=np.float32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    a = cla.to_device(queue, start)
    a -= a[0]
    return a.get()


def reference():
    a = start.copy()
    a -= a[0]
    return a
