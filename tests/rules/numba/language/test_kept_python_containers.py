import gc
import weakref

import numpy as np
import pytest

numba = pytest.importorskip("numba")

import sys

from numba import types
from numba.experimental import jitclass
from numba.typed import List

import kshim
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("kind", [list, set])
def test_python_containers_come_back_from_a_typed_list(kind):
    callbacks = list(gc.callbacks)
    with kshim.configured(enable="kept-python-containers"):
        rows = List()
        # Numba compiles `append` once for each type, and no other test has these.
        for n in range(50):
            rows.append(kind([np.int16(n)]))
        others = [kind([-1]) for _ in range(1000)]
        assert list(rows) == [kind([n]) for n in range(50)] and others
    assert gc.callbacks == callbacks


def test_a_set_is_let_go_after_its_holder():
    with kshim.configured(enable="kept-python-containers"):

        @jitclass([("seen", types.Set(types.int64))])
        class Visits:
            def __init__(self, seen):
                self.seen = seen

        first = {1}
        visits, watched = Visits(first), weakref.ref(first)
        del first
        assert visits.seen is watched()
        del visits
        gc.collect()  # a compilation leaves cycles that hold its arguments
        others = [Visits({n}) for n in range(100)]
    assert watched() is None and others[5].seen == {5}


test_the_advice = advice(
    "numba/freed_container__rows_of_a_typed_list", ("rows.append([n])", "rows.append(make([n]))")
)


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


@pytest.fixture
def enabled():
    with kshim.configured(enable="kept-python-containers"):
        yield


def test_a_list_that_compiled_code_does_not_change(enabled):
    make, first = holder(types.List(types.int64)), [1, 2]
    bag = make(first)
    references = sys.getrefcount(first)
    bag.items.append(3)
    assert sys.getrefcount(first) == references
    assert bag.items is first and first == [1, 2, 3]


@pytest.mark.parametrize(("kind", "method"), [(types.List, "push"), (types.Set, "add")])
def test_a_changed_container_is_up_to_date(kind, method, enabled):
    first = [1] if kind is types.List else {1}
    bag = holder(kind(types.int64, reflected=kind is types.Set))(first)
    getattr(bag, method)(2)
    assert list(bag.items) == [1, 2]


test_the_advice_for_a_changed_list = advice(
    "numba/stored_container__field_of_a_jitclass", ("self.items = items", "self.items = items.copy()")
)
