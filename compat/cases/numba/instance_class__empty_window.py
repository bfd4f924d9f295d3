"""Asks the class of an instance for another one, which its constructor refuses."""

from numba import int64
from numba.experimental import jitclass


def is_refused(decorate):
    @decorate
    class Window:
        def __init__(self, width=0):
            if width < 1:
                raise ValueError("empty")
            self.width = width

    first = Window(3)
    try:
        type(first)()
    except ValueError:
        return True
    return False


def compiled():
    return is_refused(jitclass([("width", int64)]))


def reference():
    return is_refused(lambda plain: plain)
