"""With no barrier at all: a value is read, and a loop then overwrites its place while using it."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global int *v, global const int *w, int n) {
    size_t me = get_global_id(0);
    int first = v[me];
    for (int i = 0; i < n; i++) v[me] += w[i] * first;
}
"""
v, w = np.arange(1, 9, dtype=np.int32), np.arange(2, 7, dtype=np.int32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (v, w)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (8,), (8,), *(one.data for one in arrays), np.int32(w.size))
    return arrays[0].get()


def reference():
    return v * (1 + w.sum(dtype=np.int32))
