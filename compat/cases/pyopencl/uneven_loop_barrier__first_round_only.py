"""Items add different numbers of terms, and meet at a barrier in the first round, which all of them run."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
kernel void k(global int *out, global const int *terms) {
    local int scale;
    int me = get_local_id(0);
    for (int j = 0; j < terms[me]; j++) {
        if (j == 0) {
            if (me == 3) scale = 7;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[me] += scale;
    }
}
"""
CPU_SECONDS = 8
terms = np.array([3, 1, 4, 2], np.int32)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    arrays = [cla.to_device(queue, one) for one in (np.zeros(4, np.int32), terms)]
    kernel = cl.Program(queue.context, SOURCE).build().k
    kernel(queue, (4,), (4,), *(one.data for one in arrays))
    return arrays[0].get()


def reference():
    return 7 * terms
