"""With no branch at all: two pairs of stores begin with the same value."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global short *out, global const short *in) {
    size_t i = get_global_id(0);
    short a = in[i] + 1, b = in[i + 32] * 3, c = in[i + 64] ^ 5;
    out[2 * i] = a;
    out[2 * i + 1] = b;
    out[2 * i + 64] = a;
    out[2 * i + 65] = c;
}
"""
v = (np.arange(96) * 7 % 31).astype(np.int16)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros((2, 32, 2), np.int16), v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (32,), (32,), *(one.data for one in arrays))
    return arrays[0].get()


def reference():
    a, b, c = v[:32] + 1, v[32:64] * 3, v[64:] ^ 5
    return np.array([np.stack([a, b], 1), np.stack([a, c], 1)])
