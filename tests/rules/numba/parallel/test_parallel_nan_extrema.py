import numpy as np
import pytest

numba = pytest.importorskip("numba")


from kshim.core import journal
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, counting

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("dtype, shape", [("f8", (6,)), ("f4", (2, 3))])
def test_extrema_with_nan(dtype, shape):
    def kernel(a):
        return a.min(), np.amax(a), (a * a).max(), a.argmin(), a.argmax()

    arrays = [counting(*shape).astype(dtype) for _ in range(7)]
    for at, array in enumerate(arrays[1:]):
        array.flat[at] = np.nan
    compiled = agree(kernel, *[(array,) for array in arrays], parallel=True)
    assert compiled.fusions >= 1
    with pytest.raises(ValueError, match="zero-size|empty"):
        compiled.function(arrays[0][:0])


@pytest.mark.parametrize("fastmath, cured", [(True, False), ({"nnan"}, False), ({"reassoc"}, True)])
def test_extrema_under_fastmath(fastmath, cured):
    with journal.listening() as events:
        got = numba.njit(parallel=True, fastmath=fastmath)(lambda a: a.max())(np.array([1, np.nan, 3]))
    assert any(event.rule == "parallel-nan-extrema" for event in events) == cured
    assert np.isnan(got) or not cured


@right(
    (np.array([0.0, -0.0, -0.0], "f4"),),
    (np.array([-0.0, 0.0, -np.inf], "f4"),),
    parallel=True,
    allocates="one count of NaNs for each thread",
)
def test_zeros_and_infinities(a):
    return a.min(), a.max()


test_the_advice = advice(
    "numba/parfor_nan__max", ("isnan(a.max())", "isnan(np.nan if np.isnan(a).any() else a.max())")
)
