"""The selection sort of clspv's report, for a platform that compiles with clspv."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void sort(global const uint *a, global uint *out, global uint *where, uint n) {
  uint at = 0;
  for (uint i = 0; i < n; ++i) {
    uint best = INT_MAX;
    for (uint j = 0; j < n; ++j) {
      uint v = a[j] % 2 ? a[j] - 1 : a[j];
      bool seen = false;
      for (uint k = 0; k < i; ++k) {
        if (where[k] == j) { seen = true; break; }
      }
      if (!seen && v < best) { best = v; at = j; }
    }
    out[i] = best;
    where[i] = at;
  }
}
"""
data = np.array([8, 1, 3, 7, 11, 13], np.uint32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    given = cla.to_device(queue, data)
    out, where = cla.empty_like(given), cla.empty_like(given)
    kernel = cl.Program(context, SOURCE).build().sort
    kernel(queue, (1,), None, given.data, out.data, where.data, np.uint32(len(data)))
    return out.get()


def reference():
    return np.sort(data - data % 2)
