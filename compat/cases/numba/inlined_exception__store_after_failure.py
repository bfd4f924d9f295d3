"""A table must keep its item when the new value is refused."""

import numpy as np
from numba import njit


def run(jit, always_inlined):
    @jit
    def checked(value):
        if value < 0:
            raise ValueError("negative")
        return value

    @always_inlined
    def store(table, value):
        table[0] = checked(value)
        if value > 99:
            raise ValueError("too large", value)

    @jit
    def kernel(table, value):
        def doubled(value):
            return 2 * value

        try:
            store(table, doubled(value))
        except Exception:
            table[1] = -1
        return table

    return kernel(np.full(2, 7), -3)


def compiled():
    return run(njit, njit(inline="always"))


def reference():
    return run(lambda function: function, lambda function: function)
