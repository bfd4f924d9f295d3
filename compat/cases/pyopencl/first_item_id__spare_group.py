"""After a barrier, a group that has no work writes a mark by global id and returns."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global int *out, global const int *v, int used, int n) {
    local int tile[8];
    int me = get_local_id(0), id = get_global_id(0);
    tile[me] = v[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    int x = tile[7 - me];
    if (n > 0) {
        if (id >= used) { out[id] = -1; return; }
        x += 100;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = x;
}
"""
v = np.arange(11, 19, dtype=np.int32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(32, np.int32), v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (16,), (8,), *(one.data for one in arrays), np.int32(8), np.int32(1))
    return arrays[0].get()


def reference():
    return np.r_[v[::-1] + 100, [-1] * 8, [0] * 16].astype(np.int32)
