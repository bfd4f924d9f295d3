"""A branch with a barrier ends in the leader's work, and the first three items go on after it."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global int *out, global const int *v, int n) {
    local int tile[8];
    int me = get_local_id(0);
    if (n > 0) {
        tile[me] = v[me];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 0) out[8] = tile[7];
    }
    if (me < 3) out[me] = v[me] + 1;
}
"""
v = np.arange(11, 19, dtype=np.int32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(9, np.int32), v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (8,), (8,), *(one.data for one in arrays), np.int32(1))
    return arrays[0].get()


def reference():
    return np.r_[v[:3] + 1, [0] * 5, v[7]].astype(np.int32)
