"""The leader of each row checks a value, and would spin for ever if it were bad. It never is."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global int *out, global const int *v) {
    local int head[2];
    if (get_local_id(0) % 6 == 0) {
        int x = v[get_local_id(0) / 6];
        if (x < 0) while (1) {}
        head[get_local_id(0) / 6] = x;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = head[get_local_id(0) / 6] + get_local_id(0) % 6;
}
"""
CPU_SECONDS = 8
v = np.array([100, 200], np.int32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(12, np.int32), v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (12,), (12,), *(one.data for one in arrays))
    return arrays[0].get()


def reference():
    return np.r_[100:106, 200:206].astype(np.int32)
