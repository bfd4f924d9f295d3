"""The Numba rules for shapes and edges, each against the interpreter."""

import copy
import itertools

import pytest

import kshim
from kshim import journal

np = pytest.importorskip("numpy")
numba = pytest.importorskip("numba")
prange = numba.prange
pytestmark = [pytest.mark.host("numba"), pytest.mark.filterwarnings("error::kshim.KshimWarning")]


def check(function, *calls, parallel=True):
    compiled = numba.njit(parallel=parallel)(function)
    for arguments in calls:
        got, want = compiled(*copy.deepcopy(arguments)), function(*copy.deepcopy(arguments))
        np.testing.assert_equal(got, want, err_msg=repr(arguments))
        assert not isinstance(want, np.ndarray) or got.shape == want.shape
    return compiled


def fused(compiled):
    diagnostics = compiled.overloads[compiled.signatures[0]].metadata["parfor_diagnostics"]
    return sum(map(len, diagnostics.fusion_info.values()))


def counting(*shape):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape)


def test_broadcast_at_run_time_inside_prange():
    def kernel(a, b, out, sums):
        for i in prange(len(out)):
            out[i, :, :] = a[i] * b
            out[i] += b
            out[i, :, :] -= a[i] + 1
            t = a[i] + b
            sums[i] = (t * b).sum() + np.maximum(a[i], b).size
        return out, sums

    shapes = [(3, 4), (1, 4), (3, 1), (1, 1)]
    pairs = itertools.product(shapes, shapes)
    check(kernel, *[(counting(2, *x), counting(*y), np.zeros((2, 3, 4)), np.zeros(2)) for x, y in pairs])


def test_broadcast_assignment_inside_prange():
    def kernel(row, out):
        for i in prange(len(out)):
            out[i, :, :] = row
            out[i, 0, 1:] = row[:1] + i
        return out

    check(kernel, (counting(1), np.zeros((2, 2, 3))), (counting(3), np.zeros((2, 2, 3))))


def test_broadcast_of_known_sizes():
    def kernel(m, c, r):
        m += r
        m *= r.reshape(1, 2)
        n = m + np.ones(1)
        n[:, :] = c.reshape(3, 1)
        m -= np.ones(1)
        return m, n

    check(kernel, (counting(3, 2), counting(3), counting(2)))


def test_broadcast_keeps_loops_fused():
    def kernel(a, b, out):
        sums = np.zeros(len(a))
        for i in prange(len(a)):
            out[i, :] = a[i, :] * b
            sums[i] = ((a[i] - b) ** 2).sum()
        return out, sums

    counts = []
    for settings in ({"disable": "*"}, {"only": "parallel-broadcast"}):
        with kshim.configured(**settings):
            counts.append(fused(check(kernel, (counting(3, 4), counting(4), np.zeros((3, 4))))))
    assert counts[1] == counts[0] >= 2


def test_equal_shapes_are_left_alone():
    def kernel(a, b):
        a += b
        return a * b

    with journal.listening() as events:
        check(kernel, (counting(2, 3), counting(2, 3)))
    assert "parallel-broadcast" not in {event.rule for event in events}


def test_slice_lengths():
    def kernel(a, b, lo, hi):
        lengths = len(a[lo:hi]), len(a[:hi]), len(b[:hi]), len(a[-4:]), len(a[:-3]), len(a[3:]), len(a[1:-1])
        return lengths, a[lo:hi] + 1, a[:-5] * 2, a[-7:].sum(), b[:hi].sum(), len(np.ones(4)[3:1])

    bounds = itertools.product(range(7), (-8, -2, 0, 1, 4), (-7, -1, 0, 2, 9))
    check(kernel, *[(counting(n), counting(3), lo, hi) for n, lo, hi in bounds])


def test_slices_of_provably_equal_length_still_fuse():
    def kernel(a):
        return (a[1:] - a[:-1]).sum()

    assert fused(check(kernel, (counting(5),), (counting(1),), (counting(0),))) == 1


@pytest.mark.parametrize("dtype, shape", [("f8", (6,)), ("f4", (2, 3))])
def test_extrema_with_nan(dtype, shape):
    def kernel(a):
        return a.min(), np.amax(a), (a * a).max(), a.argmin(), a.argmax()

    arrays = [counting(*shape).astype(dtype) for _ in range(7)]
    for at, array in enumerate(arrays[1:]):
        array.flat[at] = np.nan
    compiled = check(kernel, *[(array,) for array in arrays])
    assert fused(compiled) >= 1
    with pytest.raises(ValueError, match="zero-size|empty"):
        compiled(arrays[0][:0])


@pytest.mark.parametrize("fastmath, cured", [(True, False), ({"nnan"}, False), ({"reassoc"}, True)])
def test_extrema_under_fastmath(fastmath, cured):
    with journal.listening() as events:
        got = numba.njit(parallel=True, fastmath=fastmath)(lambda a: a.max())(np.array([1, np.nan, 3]))
    assert any(event.rule == "parallel-nan-extrema" for event in events) == cured
    assert np.isnan(got) or not cured


def test_linspace_ends():
    def kernel(start, stop, n):
        points = np.linspace(start, stop, n)
        return len(points), points[:1], points[::-1][:1]

    check(kernel, *[(0.7, -0.1, n) for n in (0, 1, 2, 7)], (1j, 2.0 + 0j, 1))


@pytest.mark.parametrize("array", [counting(2, 3), counting(2, 3).T, counting(4, 3)[::2]])
def test_flat_from_the_end(array):
    def kernel(a, i):
        a.flat[-2] = 50.0
        a.flat[i] += 7
        return a.flat[-1], a.flat[i], a.flat[0], a

    compiled = numba.njit(kernel)
    for i in (-6, -1, 0, 5):
        want = kernel(array.copy(), i)
        np.testing.assert_equal(compiled(array, i), want)


def test_flat_with_a_narrow_unsigned_index():
    check(lambda a, i: a.flat[i], (counting(300), np.uint8(200)), parallel=False)


def test_parallel_ufunc_methods():
    add = numba.vectorize(["int64(int64, int64)"], target="parallel", identity=0)(lambda a, b: a + b)
    x = np.arange(600_000)
    for array in (x, x[::-2], x.reshape(3, -1), x.reshape(-1, 3)[:2000]):
        for method, axis in itertools.product(("reduce", "accumulate"), (0, -1)):
            np.testing.assert_equal(getattr(add, method)(array, axis), getattr(np.add, method)(array, axis))
    np.testing.assert_equal(add.reduceat(x, [0, 500_000]), np.add.reduceat(x, [0, 500_000]))
    y = x.copy()
    add(y[1:], 1, out=y[:-1])
    np.testing.assert_equal(y[:-1], x[1:] + 1)


@pytest.mark.parametrize(
    "array", [counting(2, 3, 4), counting(2, 3).astype("f4"), np.full((4, 2), 200, "u1")]
)
def test_average_along_an_axis(array):
    with kshim.configured(enable="average-along-axis"):
        compiled = check(
            lambda a, k: np.average(a, k), *[(array, k) for k in (0, 1, -1, None)], parallel=False
        )
    assert compiled(array, 0).dtype == np.average(array, 0).dtype
    with pytest.raises(ValueError, match="out of bounds"):
        compiled(array, 5)


def test_wrapping_integers():
    def kernel(a, k):
        return a << k, a >> k, a.view(np.uint64) >> k.view(np.uint64), (a * 4) >> 2, a + 1 < a

    a = np.array([1024, -1024, 2**63 - 1, 2**62 + 5, 7])
    with kshim.configured(enable="wrapping-integers"):
        check(kernel, *[(a, np.full(5, k)) for k in (0, 3, 63, 64, 200, -1)], parallel=False)


def test_wrapping_integers_twice_is_once():
    from kshim.rules.drivers.wrapping_integers.on_llvm import CURES

    text = "define i8 @f(i8 %a) {\n  %1 = add nuw nsw i8 %a, 1\n  %2 = shl nsw i8 %1, %a\n  ret i8 %2\n}\n"
    near_miss = "define i8 @f(i8 %a) {\n  %1 = add i8 %a, 1\n  %2 = shl i8 %1, 7\n  ret i8 %2\n}\n"
    once = CURES[0].apply(text, None)
    assert "nsw" not in once and "icmp ult i8 %a, 8" in once
    assert CURES[0].apply(once, None) == once
    assert CURES[0].apply(near_miss, None) == near_miss


def test_the_prange_index_stays_unsigned_until_asked():
    def kernel(n):
        out = np.zeros(n)
        for i in prange(n):
            out[i] = -i
        return out

    assert numba.njit(parallel=True)(kernel)(3)[1] > 0
    with kshim.configured(enable="signed-prange-index"):
        check(kernel, (3,))
