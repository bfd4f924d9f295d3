"""A parallel ufunc and a parallel gufunc refuse their last items."""

import numpy as np
from numba import guvectorize, vectorize


def root(x):
    if x < 0:
        raise ValueError("negative")
    return x**0.5


def first(row, out):
    if row[0] < 0:
        raise ValueError("negative")
    out[0] = row[0]


def raises(function, *arguments):
    try:
        function(*arguments)
    except ValueError:
        return True
    return False


def compiled():
    values = np.arange(6.0, -2.0, -1.0)
    roots = vectorize(["f8(f8)"], target="parallel")(root)
    firsts = guvectorize(["void(f8[:], f8[:])"], "(n)->()", target="parallel")(first)
    return raises(roots, values), raises(firsts, values[:, None])


def reference():
    return raises(root, -1.0), raises(first, [-1.0], [0.0])
