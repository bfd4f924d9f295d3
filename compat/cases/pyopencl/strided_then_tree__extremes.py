"""Each item scans a stride of a vector; a tree over local memory then finds both extremes."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global float *restrict out, global const float *restrict v, uint n) {
    local float lows[64], highs[64];
    float lo = INFINITY, hi = -INFINITY;
    for (uint i = get_local_id(0); i < n; i += get_local_size(0)) {
        lo = min(lo, v[i]);
        hi = max(hi, v[i]);
    }
    lows[get_local_id(0)] = lo;
    highs[get_local_id(0)] = hi;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = 1; gap < get_local_size(0); gap <<= 1) {
        if (get_local_id(0) % (2 * gap) == 0 && get_local_id(0) + gap < get_local_size(0)) {
            lows[get_local_id(0)] = min(lows[get_local_id(0)], lows[get_local_id(0) + gap]);
            highs[get_local_id(0)] = max(highs[get_local_id(0)], highs[get_local_id(0) + gap]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) == 0) { out[0] = lows[0]; out[1] = highs[0]; }
}
"""
v = (np.sin(np.arange(1000)) * np.arange(1000)).astype(np.float32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(2, np.float32), v)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (64,), (64,), *(one.data for one in arrays), np.uint32(v.size))
    return arrays[0].get()


def reference():
    return np.array([v.min(), v.max()])
