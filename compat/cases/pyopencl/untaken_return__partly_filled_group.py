"""Only some items of a group have data; their bounds check, which never fails, returns before a barrier."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global int *out, global const int *v, int used, int room) {
    local int tile[8];
    int me = get_local_id(0);
    tile[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < used) {
        if (me >= room) return;
        tile[me] = v[me];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = tile[7 - me];
}
"""
v = np.arange(11, 19, dtype=np.int32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(8, np.int32), v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (8,), (8,), *(one.data for one in arrays), np.int32(3), np.int32(5))
    return arrays[0].get()


def reference():
    return np.where(np.arange(8) < 3, v, 0)[::-1]
