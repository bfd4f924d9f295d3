"""A call of each public function of PyOpenCL that should pass through a patch."""

import operator
from functools import partial

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath, clrandom, scan


def calls():
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    a, z, at = (array.to_device(queue, np.arange(4).astype(kind)) for kind in ("f4", "c8", "i4"))
    binary = (operator.add, operator.mul, operator.truediv, operator.pow, operator.lt)
    sums = {"input_expr": "a[i]", "scan_expr": "a+b", "neutral": "0", "output_statement": "a[i] = item;"}
    unary_math = [f for f in vars(clmath).values() if hasattr(f, "__wrapped__") and f.__name__ == "f"]
    yield lambda: cl.link_program(queue.context, [cl.Program(queue.context, "kernel void k() {}").compile()])
    empty = cl.Program(queue.context, "kernel void k() {}").build()
    yield lambda: cl.enqueue_nd_range_kernel(queue, empty.k, (4,), None)
    yield from (partial(op, *pair) for op in binary for pair in ((a, a), (a, 2), (2, a)))
    yield from (lambda: at & at, lambda: at & 1)
    yield from (partial(f, a) for f in (abs, array.diff, array.logical_not, array.zeros_like, *unary_math))
    yield from (partial(f, a, a) for f in (array.vdot, array.logical_or, clmath.atan2, clmath.atan2pi))
    yield from (partial(f, at, a) for f in (array.subset_min, array.subset_max))
    yield from (partial(f, 1, a) for f in (clmath.bessel_jn, clmath.bessel_yn))
    yield from (z.conj, a.copy, a.reverse, a.map_to_host, lambda: z.real, lambda: z.imag, lambda: ~at)
    yield from (lambda: a.fill(1), lambda: a.reshape(2, 2), lambda: a.view("i4"), lambda: a.setitem(0, 1))
    yield from (lambda: clmath.fmod(a, a), lambda: clmath.ldexp(a, at), lambda: array.take(a, at))
    yield from (partial(f, a) for f in (clmath.frexp, clmath.modf))
    yield lambda: clmath.hankel_01(z.astype("c16"))
    # The first call gets as far as the public function's patch, and the second to its launcher's.
    yield from [lambda: array.if_positive(a, a, a)] * 2
    yield from [lambda: array.maximum(a, a)] * 2
    yield from (partial(f, a, a) for f in (array.minimum, array.dot))
    yield lambda: array.multi_take([a], at, out=[array.empty_like(a)])
    yield lambda: array.stack([a, a])
    yield from (lambda: array.multi_put([a], at, (4,)), lambda: array.multi_take_put([a], at, at, (4,)))
    yield from (lambda: array.subset_dot(at, a, a), lambda: clrandom.rand(queue, 4, "f4"))
    yield lambda: scan.GenericDebugScanKernel(queue.context, "i4", "__global int *a", **sums)(at)
    yield lambda: scan.InclusiveScanKernel(queue.context, "i4", "a+b", "0")(at)
