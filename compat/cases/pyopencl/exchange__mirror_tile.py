"""Mirror a local tile in place: read, barrier, write, barrier."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global float *v) {
    local float tile[8];
    int me = get_local_id(0);
    tile[me] = v[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    float held = tile[7 - me];
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[me] = held;
    barrier(CLK_LOCAL_MEM_FENCE);
    v[me] = tile[me];
}
"""
v = np.arange(8, dtype=np.float32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    array = cla.to_device(queue, v)
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (8,), (8,), array.data)
    return array.get()


def reference():
    return v[::-1]
