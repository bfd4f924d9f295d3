"""Two private bins are filled in a branch and stored whole. Splitting them must not bring narrow stores."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
typedef struct __attribute__((aligned(4))) { short h[2]; } bins;
kernel void k(global bins *restrict out, global bins *restrict state, global const short *restrict in,
              global const bins *restrict start, int n) {
  size_t i = get_global_id(0);
  state[i] = start[i];
  if (in[i] > 0) {
    bins b = {{0, 0}};
    for (int j = 0; j < n; ++j) b.h[in[i + j] & 1] += 1;
    state[i] = b;
  }
  out[i] = state[i];
}
"""
v = (np.arange(35) * 7 % 5 - 1).astype(np.int16)
start = np.arange(64, dtype=np.int16).reshape(32, 2)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros_like(start), np.zeros_like(start), v, start)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (32,), (32,), *(one.data for one in arrays), np.int32(3))
    return arrays[0].get()


def reference():
    odd = sum(v[j : j + 32] & 1 for j in range(3))
    return np.where(v[:32, None] > 0, np.stack([3 - odd, odd], 1), start)
