"""A branch replaces both halves of a pair in global memory, and the pair is then copied whole."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
typedef struct __attribute__((aligned(4))) { short re, im; } pair;

kernel void k(global pair *restrict out, global const pair *restrict in, int n) {
    size_t i = get_global_id(0);
    out[2 * i] = in[3 * i];
    if (n > 0) {
        out[2 * i].re = in[3 * i].re + in[3 * i + 1].im;
        out[2 * i].im = in[3 * i].im * in[3 * i + 1].re;
    }
    out[2 * i + 1] = out[2 * i];
}
"""
pairs = (np.arange(192).reshape(96, 2) * 7 % 11 + 1).astype(np.int16)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros((64, 2), np.int16), pairs)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (32,), (32,), *(one.data for one in arrays), np.int32(1))
    return arrays[0].get()


def reference():
    one, other = pairs[0::3], pairs[1::3]
    return np.stack([one[:, 0] + other[:, 1], one[:, 1] * other[:, 0]], 1).repeat(2, 0)
