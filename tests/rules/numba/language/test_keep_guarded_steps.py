import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_unused_steps_inside_try_still_raise():
    def kernel(n):
        items, failed = [1, 2], np.array([0 for _ in range(2)])
        try:
            _first, _second = np.zeros(n + 1)
        except Exception:
            failed[0] = 1
        try:
            {1: items[0]}[n]
        except Exception:
            failed[1] = 1
        return failed

    agree(kernel, lambda: [0], lambda: [1], lambda: [2])


@right((np.arange(3.0), 1))
def test_a_guarded_subscript_that_succeeds(v, at):
    def same(x):
        return x

    try:
        v[at]
    except Exception:
        return -1
    return same(at)


test_the_advice = advice(
    "numba/dead_guarded_step__missing_key",
    ("        table[key]\n", "        if key not in table:\n            raise KeyError\n"),
)
