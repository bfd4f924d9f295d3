import sys

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, types
from numba.experimental import jitclass
from numba.typed import Dict

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_a_ring_of_nodes_ends_where_it_began():
    link = numba.deferred_type()

    @numba.experimental.jitclass([("after", numba.optional(link))])
    class Node:
        def __init__(self):
            self.after = None

    link.define(Node.class_type.instance_type)

    @numba.njit
    def kernel():
        a, b = Node(), Node()
        a.after = b
        return a is a, a is b, a.after is b, a.after is not a, b.after is a, b.after is None

    np.testing.assert_equal(kernel(), (True, False, True, True, False, True))


def test_tests_for_none_are_left_alone():
    assert agree(lambda x: x is None, lambda: [1.0]).fired == set()


def test_an_instance_that_is_passed_and_returned_is_the_same_object():
    @jitclass([("size", types.int64)])
    class Box:
        def __init__(self, size):
            self.size = size

        def larger(self, other):
            return self if self.size > other.size else other

        def twin(self):
            return Box(self.size)

    small, large = Box(1), Box(2)
    references = sys.getrefcount(large)
    assert small.larger(large) is large and large.larger(small) is large
    assert large.twin() is not large and large.twin().size == 2
    assert sys.getrefcount(large) == references


@right.script
def test_dictionaries_that_differ():
    @njit
    def kernel(d, other):
        return d is other

    d, other = Dict(), Dict()
    d[1], other[2] = 1, 2
    return with_callers(kernel, d, other)


test_the_advice = advice(
    "numba/object_identity__equal_dictionaries",
    ("{1: 2}, {1: 2}", "{1: 2, 0: 1}, {1: 2, 0: 2}"),
    ("one is other, one is same", "one[0] == other[0], one[0] == same[0]"),
)
