import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


WEIGHTS, REPORT = np.array([1.0, 2.0, 3.0]), np.zeros(1)


@right.script
def test_defaults_that_are_returned_or_only_written():
    @njit(cache=True)
    def weighted(x, weights=WEIGHTS, report=REPORT):
        if x[0] < 0:
            report[0] = 1
        return x * weights, weights

    @njit(cache=True)
    def total(x):
        return weighted(x)[1].sum()

    compiled = with_callers(total, np.ones(3))
    return lambda: (weighted(np.ones(3)), compiled())


@pytest.mark.parametrize("inline", ["never", "always"])
def test_a_store_lasts_until_the_next_call(inline):
    start = np.zeros(2)

    @njit
    def bump(part):
        part += 1

    @njit(inline=inline)
    def add(x, total=start):
        total[0] += x
        bump(total[1:])
        return total[0], total[1]

    caller = njit(lambda x: add(x))
    assert [caller(2.0), caller(3.0)] == [(2, 1), (5, 2)]


def test_a_compiled_extension_holds_no_address(python):
    pytest.importorskip("setuptools")
    program = """
        import subprocess, sys
        import kshim, numpy as np
        from numba import njit
        from numba.pycc import CC

        @njit
        def pick(x, fallback=np.array([1.0, 2.0])):
            fallback[0] += x[0]
            return fallback

        built = CC("built")
        built.export("total", "f8(f8[::1])")(lambda x: pick(x).sum())
        built.compile()
        subprocess.run([sys.executable, "-c", "import numpy, built; print(built.total(numpy.ones(1)))"])
    """
    assert python(program).stdout.split()[-1:] == ["4.0"]


test_the_advice = advice(
    "numba/default_array__running_total", ("add(2.0), add(3.0)", "add(2.0, store), add(3.0, store)")
)
