"""A stack starts from a Python list, and grows in a method."""

from numba import types
from numba.experimental import jitclass


def grown(decorate):
    @decorate
    class Stack:
        def __init__(self, items):
            self.items = items

        def push(self, item):
            self.items.append(item)

    first = [1, 2]
    stack = Stack(first)
    stack.push(3)
    return list(stack.items)


def compiled():
    return grown(jitclass([("items", types.List(types.int64))]))


def reference():
    return grown(lambda plain: plain)
