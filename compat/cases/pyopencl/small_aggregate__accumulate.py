"""Each of 32 work-items in one group accumulates pairs of 2 and of 4 bytes with + and *."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SOURCE = """
typedef struct { ushort sum, product; } pair;

kernel void accumulate(global const pair *in, global pair *pairs, global uchar *bytes, uint n) {
  size_t item = get_global_id(0);
  pair acc = {0, 1};
  uchar lanes[2] = {0, 0};
  for (uint i = 0; i < n; ++i) {
    pair next = in[item * n + i];
    acc.sum += next.sum;
    acc.product *= (uint)next.product;
    lanes[next.sum & 1] += next.product;
  }
  pairs[item] = acc;
  bytes[2 * item] = lanes[0];
  bytes[2 * item + 1] = lanes[1];
}
"""
ITEMS, STEPS = 32, 5
data = (np.arange(ITEMS * STEPS * 2).reshape(ITEMS, STEPS, 2) * 7 % 11 + 1).astype(np.uint16)


def compiled():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    given = cla.to_device(queue, data)
    pairs, lanes = cla.empty(queue, (ITEMS, 2), np.uint16), cla.empty(queue, (ITEMS, 2), np.uint8)
    kernel = cl.Program(context, SOURCE).build().accumulate
    kernel(queue, (ITEMS,), (ITEMS,), given.data, pairs.data, lanes.data, np.uint32(STEPS))
    return pairs.get(), lanes.get()


def reference():
    first, second = data[..., 0], data[..., 1]
    pairs = np.stack([first.sum(1), second.prod(1)], 1).astype(np.uint16)
    lanes = np.stack([(second * (first % 2 == lane)).sum(1) for lane in (0, 1)], 1).astype(np.uint8)
    return pairs, lanes
