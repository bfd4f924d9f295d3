import pytest

numba = pytest.importorskip("numba")

from numba import njit, objmode
from numba.typed import List

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")

PROGRAM = """
import kshim
from numba import int64, njit, objmode
from numba.core.runtime import rtsys
from numba.experimental import jitclass
from numba.typed import Dict

@jitclass([("size", int64)])
class Leaf:
    def __init__(self, size):
        self.size = size

@njit
def printed(n):
    ages = Dict()
    ages[n] = 2
    print(ages)
    total = 0
    for key in ages:
        total += key
    return total

@njit
def kernel(n):
    leaf, ages = Leaf(n), {1: 2}
    print(leaf, (ages, 1))
    with objmode():
        len(ages)
    return printed(leaf.size) + len(ages) + ages[1]

def alive():
    counts = rtsys.get_allocation_stats()
    return counts.mi_alloc - counts.mi_free

kernel(1)
before = alive()
totals = {kernel(40) for _ in range(20)}
print(totals, alive() - before)
"""


def test_what_was_shown_to_the_interpreter_is_neither_freed_nor_leaked(python):
    done = python(PROGRAM, NUMBA_NRT_STATS=1)
    assert done.stdout.splitlines()[-1:] == ["{43} 0"], done.stderr


@right.script
def test_a_container_in_an_objmode_block():
    @njit
    def kernel(n):
        items = List([n])
        with objmode(size="intp"):
            size = len(items)
        return size

    return with_callers(kernel, 3)


test_the_advice = advice("numba/printed_container__dict_used_again", ("print(ages)", "print(ages[40])"))
