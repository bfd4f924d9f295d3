"""Chooses between two functions, each of which returns an int where the other returns a float."""

from numba import njit


def run(jit):
    first = jit(lambda x: (1, x * 1.5))
    second = jit(lambda x: (x * 2.5, 1))

    @jit
    def kernel(is_first, x):
        chosen = first if is_first else second
        return chosen(x)

    return [float(each) for each in (*kernel(True, 1.0), *kernel(False, 1.0), *first(1.0), *second(1.0))]


def compiled():
    return run(njit)


def reference():
    return run(lambda function: function)
