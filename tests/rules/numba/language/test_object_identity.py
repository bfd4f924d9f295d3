import numpy as np
import pytest

numba = pytest.importorskip("numba")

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
