"""Adds each element to its right neighbour, in an array that is too long for a GPU to read all at once."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

start = np.arange(1, 4_000_000, dtype=np.int32)


def compiled():
    context = cl.create_some_context(interactive=False)
    a = cla.to_device(cl.CommandQueue(context), start)
    a[1:] += a[:-1]
    return np.count_nonzero(a.get()[1:] != start[1:] + start[:-1])


def reference():
    return 0
