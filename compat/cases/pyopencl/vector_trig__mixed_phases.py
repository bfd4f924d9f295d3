"""Sines of four phases at once, where one is huge and two are tiny."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global float4 *v) { v[0] = sin(v[0]); }
"""
TOLERANCE = 1e-5
x = np.array([3e-6, 2e-7, 5e7, 0.5], np.float32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    array = cla.to_device(queue, x)
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (1,), (1,), array.data)
    return array.get()


def reference():
    return np.sin(x)
