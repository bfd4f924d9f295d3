"""A loop accumulates into one of four private pairs, which an argument chooses."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
typedef struct __attribute__((aligned(4))) { short re, im; } c16;
kernel void k(global c16 *out, global const c16 *vals, int n, int s) {
  c16 acc[4]; size_t i = get_global_id(0);
  acc[s] = vals[3 * i];
  for (int j = 1; j < n; ++j) { c16 w = vals[3 * i + j]; acc[s].re += w.re; acc[s].im += w.im; }
  out[i] = acc[s];
}
"""
pairs = (np.arange(192).reshape(96, 2) * 7 % 11 + 1).astype(np.int16)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros((32, 2), np.int16), pairs)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (32,), (32,), *(one.data for one in arrays), np.int32(3), np.int32(2))
    return arrays[0].get()


def reference():
    return pairs.reshape(32, 3, 2).sum(1, dtype=pairs.dtype)
