"""A matrix times a vector through a local tile, with a bounds check that returns first."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global float *out, global const float *matrix, global const float *v, int n) {
    local float tile[8];
    int row = get_global_id(0), me = get_local_id(0);
    if (row >= n) return;
    float sum = 0;
    for (int start = 0; start < n; start += 8) {
        tile[me] = v[start + me];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 8; j++) sum += matrix[row * n + start + j] * tile[j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row] = sum;
}
"""
matrix, v = (np.arange(256, dtype=np.float32) % 7).reshape(16, 16), np.arange(16, dtype=np.float32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(16, np.float32), matrix, v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (24,), (8,), *(one.data for one in arrays), np.int32(16))
    return arrays[0].get()


def reference():
    return matrix @ v
