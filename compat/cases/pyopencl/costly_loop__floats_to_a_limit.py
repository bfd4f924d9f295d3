"""Each work-item adds up a tile of floats again and again, until it passes a limit of its own."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global float *out, global const float *v, int n) {
    local float tile[8];
    int me = get_local_id(0);
    float sum = 0;
    tile[me] = v[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < 9; step++) {
        for (int i = 0; i < n; i++) sum += tile[i];
        if (step >= me % 4) break;
    }
    if (me < 7) out[me] = sum;
}
"""
CPU_SECONDS = 5
v = np.arange(11, 19, dtype=np.float32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(8, np.float32), v)]
    kernel = cl.Program(context, SOURCE).build().k
    kernel(queue, (8,), (8,), *(one.data for one in arrays), np.int32(4))
    return arrays[0].get()


def reference():
    return np.r_[v[:4].sum() * (np.arange(7) % 4 + 1), 0].astype(np.float32)
