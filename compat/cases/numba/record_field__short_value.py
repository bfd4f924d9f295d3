"""Fills a record's field of three items from an array of one."""

import numpy as np
from numba import njit


def kernel(records, value):
    records[0]["p"] = value


def run(function):
    records = np.zeros(1, [("p", "f8", (3,))])
    function(records, np.array([1.0, 2.0, 3.0])[:1])
    return records["p"].tolist()


def compiled():
    return run(njit(kernel))


def reference():
    return run(kernel)
