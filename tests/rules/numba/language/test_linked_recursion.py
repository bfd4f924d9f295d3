import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


RECURSIVE = """
    import kshim
    import numpy as np
    from numba import njit

    @njit(cache=True)
    def root(parents, at):
        return parents[at] if parents[at] == at else root(parents, parents[at])

    @njit(cache=True)
    def is_even(n):
        return True if n == 0 else is_odd(n - 1)

    @njit(cache=True)
    def is_odd(n):
        return False if n == 0 else is_even(n - 1)

    found = root(np.array([0, 0, 1], np.uint64), np.uint32(2))
    print(found, is_even(7), is_odd(7), len(root.stats.cache_hits))
"""


def test_recursive_functions_work_in_a_second_process(python):
    first, second = python(RECURSIVE), python(RECURSIVE)
    assert (first.stdout.split(), second.stdout.split()) == tuple(["0", "False", "True", n] for n in "01")
    assert first.stderr == second.stderr == ""


@right.script
def test_a_function_that_calls_itself_with_other_types():
    @njit
    def depth(parents, at):
        return 0 if parents[at] == at else 1 + depth(parents, parents[at])

    return with_callers(depth, np.array([0, 0, 1], np.uint64), np.uint32(2))


test_the_advice = advice("numba/cached_recursion__root_of_a_tree", ("np.uint32(2)", "np.uint64(2)"))
