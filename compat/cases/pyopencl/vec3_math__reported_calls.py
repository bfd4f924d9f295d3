"""The three reported builtins on float3, each lane within the accuracy that `half_` promises."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void lanes(global const float *in, global float *out) {
  float3 x = vload3(0, in), y = vload3(1, in);
  vstore3(half_exp10(x), 0, out);
  vstore3(half_powr(x, y), 1, out);
  vstore3(native_exp2(y), 2, out);
}
"""
x, y = data = np.array([[1, 2, 3], [4, 3, 2]], np.float32)
want = np.array([10**x, x**y, 2**y])


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    given, out = cla.to_device(queue, data), cla.empty(queue, (3, 3), np.float32)
    cl.Program(context, SOURCE).build().lanes(queue, (1,), None, given.data, out.data)
    return np.isclose(out.get(), want, rtol=2e-3)


def reference():
    return np.ones((3, 3), bool)
