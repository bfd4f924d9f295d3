import sys

import pytest

numba = pytest.importorskip("numba")

from numba import types
from numba.experimental import jitclass

import kshim
from tests.rules.advice import advice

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


@pytest.fixture(autouse=True, scope="module")
def enabled():
    with kshim.configured(enable="fresh-stored-containers"):
        yield


def test_a_list_that_compiled_code_does_not_change():
    make, first = holder(types.List(types.int64)), [1, 2]
    bag = make(first)
    references = sys.getrefcount(first)
    bag.items.append(3)
    assert sys.getrefcount(first) == references
    assert bag.items is first and first == [1, 2, 3]


@pytest.mark.parametrize(("kind", "method"), [(types.List, "push"), (types.Set, "add")])
def test_a_changed_container_is_up_to_date(kind, method):
    first = [1] if kind is types.List else {1}
    bag = holder(kind(types.int64, reflected=kind is types.Set))(first)
    getattr(bag, method)(2)
    assert list(bag.items) == [1, 2]


test_the_advice = advice(
    "numba/stored_container__field_of_a_jitclass", ("self.items = items", "self.items = items.copy()")
)
