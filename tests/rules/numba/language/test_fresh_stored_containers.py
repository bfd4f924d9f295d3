import sys

import pytest

numba = pytest.importorskip("numba")

from numba import njit, types
from numba.experimental import jitclass

from tests.harm import right
from tests.harm.callers import with_callers

pytestmark = pytest.mark.host("numba")


def holder(kind):
    @jitclass([("items", kind)])
    class Holder:
        def __init__(self, items):
            self.items = items

        def push(self, item):
            self.items.append(item)

        def add(self, item):
            self.items.add(item)

    return Holder


@right.script
def test_a_list_that_compiled_code_does_not_change():
    make = holder(types.List(types.int64))
    size = njit(lambda bag: len(bag.items))
    kept = [1, 2]
    compiled = with_callers(size, make(kept))

    def run():
        first = [1, 2]
        references, bag = sys.getrefcount(first), make(first)
        bag.items.append(3)
        return bag.items is first, first, sys.getrefcount(first) - references, compiled(), kept

    return run


@pytest.mark.parametrize(("kind", "method"), [(types.List, "push"), (types.Set, "add")])
def test_a_changed_container_is_up_to_date(kind, method):
    first = [1] if kind is types.List else {1}
    bag = holder(kind(types.int64, reflected=kind is types.Set))(first)
    getattr(bag, method)(2)
    assert list(bag.items) == [1, 2]
