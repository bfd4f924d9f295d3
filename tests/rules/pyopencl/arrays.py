"""Run one operation on random views of PyOpenCL arrays and of NumPy arrays."""

import numpy as np
import pytest

from tests.rules.views import random_shape, random_view

cl = pytest.importorskip("pyopencl")
cla = pytest.importorskip("pyopencl.array")

ROUNDS = 25


def compare(queue, on_device, on_host, dtypes, ranks=(1, 2, 3, 4)):
    """Results must match, and so must the whole arrays behind the operands."""
    rng = np.random.default_rng(len(dtypes))
    for _ in range(ROUNDS):
        shape = random_shape(rng, ranks)
        views = [random_view(rng, shape, dtype) for dtype in dtypes]
        bases = [cla.to_device(queue, view.base) for view in views]
        got = on_device(*(view.of(base) for view, base in zip(views, bases, strict=True)))
        want = on_host(*(view.host for view in views))
        pairs = zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]
        for result, expected in (*pairs, *zip(bases, (view.base for view in views), strict=True)):
            if expected is not None:
                assert result.shape == np.shape(expected)
                np.testing.assert_allclose(result.get(), expected, rtol=2e-5)


def put(a, b):
    a[...] = b
