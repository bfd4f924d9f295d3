"""An intrinsic computes a large table. The code reads it only if it is still there."""

import gc
import weakref

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

SIZE = 200_000


def compiled():
    kind, watched = types.Array(types.int64, 1, "C", readonly=True), []

    def emit(context, builder, signature, args):
        values = np.arange(SIZE)
        watched.append(weakref.ref(values))
        return context.make_constant_array(builder, kind, values)

    @intrinsic
    def table(typing_context):
        return kind(), emit

    total = njit("int64()")(lambda: table().sum())
    gc.collect()
    return -1 if watched[0]() is None else total()


def reference():
    return np.arange(SIZE).sum()
