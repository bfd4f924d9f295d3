"""Calls a function that refuses negative numbers from a typed list."""

from numba import float64, njit, typed


def root(x):
    if x < 0:
        raise ValueError("negative")
    return x**0.5


def kernel(steps):
    return steps[0](-1.0)


def is_refused(function, steps):
    try:
        function(steps)
    except ValueError:
        return True
    return False


def compiled():
    step = njit(float64(float64))(root)
    steps = typed.List.empty_list(float64(float64).as_type())
    steps.append(step)
    return is_refused(njit(kernel), steps)


def reference():
    return is_refused(kernel, [root])
