import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_a_set_survives_many_additions_and_removals():
    def kernel(size):
        members, found = set(range(size)), 0
        for i in range(5000):
            members.add(size + i)
            members.discard(i)
            found += -5 in members
        return found, sorted(members)

    same(kernel, (1,), (7,), (100,))


@right((40,), promised="a set has no fixed order")
def test_a_set_with_free_slots_keeps_its_order(count):
    members = {1000}
    for i in range(count):
        members.add(37 * i)
        members.discard(37 * (i // 3))
    return list(members)


test_the_advice = advice(
    "numba/full_set__moving_front",
    ("{0}", "{0: 0}"),
    ("front.add(i)", "front[i] = 0"),
    ("front.remove(i - 1)", "front.pop(i - 1)"),
)
