"""A class whose attributes and methods are not what their names suggest."""

import numba
from numba.experimental import jitclass


@jitclass([("buffer", numba.float64[:])])
class Store:
    def __init__(self, buffer):
        self.buffer = buffer

    def copy(self):
        return self.buffer[1:]

    def __getitem__(self, k):
        self.buffer[k] += 1
        return 0.5

    def __len__(self):
        self.buffer[0] -= 3
        return 2

    @property
    def size(self):
        self.buffer[1] *= 2
        return 3
