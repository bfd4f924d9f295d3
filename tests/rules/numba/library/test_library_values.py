"""The rules that take over library functions, against the interpreter. `tools.sweep` tries far more."""

import math
from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

import kshim
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")
nan, inf = np.nan, np.inf


def test_nan_reaches_the_result_however_the_function_is_called():
    middle = np.median

    def kernel(m):
        return middle(*(m,)), np.linalg.norm(m, ord=1), np.linalg.norm(m[0], -inf)

    spoiled = [np.where(np.arange(6) == at, nan, np.arange(6.0)).reshape(3, 2).T for at in (0, 2, 5, 6)]
    same(kernel, *zip(spoiled), fastmath={"contract"})


def test_a_complex_maximum_with_a_nan():
    calls = [(np.array(items),) for items in ([1j, nan, 2], [1j, 3, 2])]
    same(lambda z: (z.max(), np.min(z)), *calls)


def test_a_right_call_keeps_its_type():
    def kernel(m):
        return np.median(m), np.clip(m, 1.0, m[0])

    def result_type():
        compiled = numba.njit(kernel)
        compiled(np.ones((2, 3), np.float32, order="F"))
        return compiled.nopython_signatures[0].return_type

    with kshim.configured(disable="propagate-nan,numpy-clip"):
        plain = result_type()
    assert result_type() == plain


def test_clip_broadcasts_and_passes_nan_on():
    column, row = np.array([[2.0], [6.0], [nan]]), np.array([1.0, 5.0, nan, 20.0])
    calls = [(column, 0.0, row), (column, nan, row[:1]), (column, 3.0, row[1:2]), (column, 0.0, row[:0])]
    same(lambda a, low, high: a.clip(low, high), *calls)


def test_clip_of_times_broadcasts_and_passes_nat_on():
    times, limits = np.array([1, 5, 9], "m8[s]"), np.array([2, "NaT", 3], "m8[s]")
    same(lambda a, low: np.clip(a, low, None), (times, limits), (times[:1], limits), (times, times[:1]))


def test_clip_of_integers_into_floats():
    same(lambda a, high: np.clip(a, 0.5, high), (np.arange(4), 2.5))


def test_builtin_dtypes():
    def kernel(x):
        return np.full(2, x, int), np.full((1, 1), x, dtype=complex), np.identity(2, bool)

    assert [each.dtype for each in same(kernel, (2.5,))(2.5)] == [each.dtype for each in kernel(2.5)]


def test_dict_keys_are_equal_by_value_and_values_are_still_counted():
    def kernel(zero):
        table = {(0.0, 1, 0j): np.ones(3)}
        for step in range(1, 40):
            table[step / 2, 1, 0j] = np.full(3, 5.0)
        table[zero, 1, complex(zero, zero)] += 1
        return len(table), table[0.0, 1, 0j]

    same(kernel, (-0.0,))
    table = numba.typed.Dict.empty(numba.float64, numba.int64)
    table[0.0], table[1.0], table[-0.0] = 1, 4, 3
    assert list(table.values()) == [3, 4]


def test_histogram_of_a_range_with_no_width():
    same(lambda v, end: np.histogram(v, 2, (3, end)), (np.array([3, 3, 4]), 3), (np.array([3, 3, 4]), 4))


def test_isclose_broadcasts_and_takes_unsigned_items():
    column, row = np.array([[1], [200]], np.uint8), np.array([2, 1, 199], np.uint8)
    same(lambda a, b: (np.isclose(a, b, atol=1.0), np.allclose(b[1:2], b[:1], atol=1.0)), (column, row))


def test_ufunc_loops():
    floats = np.array(list(product([4.0, -4.0, 1.0, 0.0, 0.3, 7.0], [0.1, -0.1, 2.0, inf, -inf, 0.0]))).T
    same(lambda a, b: (np.floor_divide(a, b) + 0.0, np.divmod(a, b)[0] + 0.0), floats)
    counts = np.array([0, 3, 7, 8, 100, -1], np.int8)
    same(
        lambda a, n: (np.left_shift(a, n), np.right_shift(a, n), np.sign(n.view(np.uint8))),
        *[(np.full(6, value, np.int8), counts) for value in (-77, 77)],
    )
    same(lambda z: np.power(0j * z, z), (np.array([4 + 1j, 2, 0]),))


@numba.njit
def parity(number):
    return number % 2


def test_ties_keep_their_order_in_both_directions_and_both_kinds_of_list():
    def kernel(count, reverse):
        typed = numba.typed.List(range(count))
        typed.sort(key=parity, reverse=reverse)
        return sorted(range(count), key=parity, reverse=reverse), list(typed)

    compiled = numba.njit(kernel)
    for count, reverse in product((0, 2, 40), (False, True)):
        want = sorted(range(count), key=parity.py_func, reverse=reverse)
        assert compiled(count, reverse) == (want, want)


def test_polyint_keeps_its_last_zeros():
    polyint = np.polynomial.polynomial.polyint
    calls = product(map(np.array, ([2.0, 0.0], [0.0], [0.0, 0.0], [1.0, 3.0])), (0, 1, 2))
    same(lambda c, m: polyint(c, m), *calls)


def test_norms_that_are_infinite():
    largest = np.full((1, 1), np.finfo(float).max)
    calls = [(np.full((2, 2), inf), -1.0), (np.full((2, 1), inf), -inf), (largest, -1.0), (np.empty(0), -1.0)]
    same(lambda a, order: np.linalg.norm(a, order), *calls)


def test_steps_and_dividends_that_are_infinite():
    same(lambda a, b, step: np.arange(a, b, step), (0, 1, inf), (4, 1, -inf), (1, 0, inf), (0, 1, 0.25))
    same(lambda a, b: np.floor_divide(a, b), (np.array([inf, inf, -0.0, 4]), np.array([4, 0, 1, 0.1])))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) >= "2.5.0", reason="NumPy refuses short vectors")
@pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional vectors")
def test_the_cross_product_of_a_short_vector_and_an_infinity():
    short, whole = np.array([1.0, 2.5]), np.array([100, inf, 3.0])
    same(lambda a, b: np.cross(a, b), (short, whole), (whole, short), (np.array([inf, 1.0]), np.ones(3)))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.uint8])
def test_the_remainder_of_integers_has_the_sign_of_the_dividend(dtype):
    limits = np.iinfo(dtype)
    values = np.array([limits.min, -7, -3, -1, 0, 1, 3, 7, limits.max]).astype(dtype)
    same(lambda a, b: np.fmod(a, b), (values[:, None], values))
    same(lambda a, b: np.fmod(a, b), *product(values, values))


def test_zeros_have_numpys_sign():
    a, b = np.array(list(product([-1.5, -0.0, 0.0, 1.5, 2.0], [-1.5, 1.5]))).T.copy()
    same(lambda a, b: (np.sign(a), np.mod(a, b), np.divmod(a, b)[1]), (a, b))
    signs = numba.njit(lambda a, b: np.signbit(np.mod(a, b)) ^ np.signbit(np.sign(a)))
    assert signs(a, b).tolist() == signs.py_func(a, b).tolist()


def test_complex_functions_far_from_the_origin_and_at_it():
    def kernel(z):
        return np.tanh(z), np.sign(z), np.power(0 * z, nan + 0j)

    z = np.array([800 + 1j, -400 - 2j, 50 + 0j, 3 + 4j, 0j])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(numba.njit(kernel)(z), kernel(z), atol=1e-15)


def test_norm_of_vectors_that_blas_cannot_step_through():
    v, records = np.arange(1.0, 9), np.array([(1, 3.0), (2, 4.0)], [("tag", "i4"), ("x", "f8")])
    norm = numba.njit(lambda v: np.linalg.norm(v))
    for view in (v[3::-1], v[::-3], v[::2], np.broadcast_to(v[:1], 4), records["x"], v[:0:-1][:0]):
        assert norm(view) == pytest.approx(np.linalg.norm(view))


def test_clip_refuses_an_output_of_another_shape():
    clip = numba.njit(lambda a, out: np.clip(a, 0, 1, out))
    assert clip(np.arange(3), np.zeros(3, int)).tolist() == [0, 1, 1]
    with pytest.raises(ValueError, match="shape|size"):
        clip(np.arange(3), np.zeros(9, int)[:2])


def test_a_diagonal_is_filled_only_if_there_are_values():
    def kernel(values):
        m = np.ones((3, 3))
        np.fill_diagonal(m, values)
        return m

    same(kernel, (np.array([5.0, 6.0]),), (np.array([5.0])[:0],))


def test_domain_errors_are_raised_only_once_enabled():
    def kernel(x):
        return math.log(x), math.sqrt(x)

    assert numba.njit(kernel)(0.0) == (-inf, 0.0)
    with kshim.configured(enable="math-domain-errors"):
        checked = same(kernel, (4.0,), (4,), (inf,), (nan,))
        same(lambda z: np.log(z), (0j,))
        with pytest.raises(ValueError, match="math domain error"):
            numba.njit(lambda x: math.asin(x))(inf)
        for outside in (0.0, -1.0, -inf, -3):
            with pytest.raises(ValueError, match="math domain error"):
                checked(outside)


def test_an_optional_value_is_compared_with_none():
    def kernel(x):
        best = x if x > 0 else None
        return best == None, None != best  # noqa: E711, SIM300

    same(kernel, (1,), (-1,))


def test_a_cured_function_is_cached_even_without_the_optimiser(python, tmp_path):
    (tmp_path / "stored.py").write_text(
        "import kshim, numba\n"
        "words = numba.njit(cache=True)(lambda line: len(line.split(None, 1)))\n"
        "print(words('a b c'), len(words.stats.cache_hits))\n"
    )
    assert [python(["stored.py"], NUMBA_OPT="0").stdout for _ in range(2)] == ["2 0\n", "2 1\n"]
