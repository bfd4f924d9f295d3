"""Take the larger of two matrices of different order."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

c = np.arange(12, dtype=np.float32).reshape(3, 4)
f = np.asfortranarray(c[::-1] * 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    dc, df = cla.to_device(queue, c), cla.to_device(queue, f)
    return cla.maximum(dc, df).get()


def reference():
    return np.maximum(c, f)
