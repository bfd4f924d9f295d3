import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@right.script(fires=False)
def test_a_gufunc_whose_files_match():
    @numba.guvectorize(["void(f8[:], f8[:])"], "(n)->(n)", cache=True)
    def halve(v, out):
        out[:] = v / 2

    @njit(cache=True)
    def kernel(v):
        return v + 1

    compiled = with_callers(kernel, np.ones(2))
    return lambda: (halve(np.ones(3)), compiled())


test_the_advice = advice("numba/gufunc_cache__loop_of_another_run", ("cache=True", "cache=False"))
