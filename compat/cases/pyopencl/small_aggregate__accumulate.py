"""Each of 32 work-items in one group updates a private pair of bins in a loop, and stores it whole."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
typedef struct __attribute__((aligned(4))) { short h[2]; } bins;

kernel void k(global bins *restrict out, global const bins *restrict start, global const short *v, int n) {
    size_t i = get_global_id(0);
    bins b = start[i];
    for (int j = 0; j < n; ++j) {
        b.h[v[i + j] & 1] += 1;
        b.h[0] *= 3;
        b.h[1] += v[i + j];
    }
    out[i] = b;
}
"""
start = np.arange(64, dtype=np.int16).reshape(32, 2)
v = (np.arange(35) * 7 % 11).astype(np.int16)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros_like(start), start, v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (32,), (32,), *(one.data for one in arrays), np.int32(3))
    return arrays[0].get()


def reference():
    first, second = start.T
    for x in (v[j : j + 32] for j in range(3)):
        first, second = (first + 1 - x % 2) * 3, second + x % 2 + x
    return np.stack([first, second], 1)
