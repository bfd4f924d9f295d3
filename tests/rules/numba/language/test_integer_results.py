import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_differences_of_converted_bytes_are_signed():
    def kernel(v):
        a, b = int(v[0]), int(v[1])
        rest = a
        rest -= b
        return a * a - b * b - a, -a, rest

    agree(kernel, lambda: [np.array([3, 250], np.uint8)])


def test_other_conversions_stay_unsigned():
    function = numba.njit(lambda h, v: (h * np.uint64(31) + int(v[0]), int(h) - int(v[0])))
    big = 2**63 + 9
    assert function(np.uint64(big), np.array([2], np.uint8)) == ((big * 31 + 2) % 2**64, big - 2)


def test_negative_powers_are_fractions():
    def kernel(base, k, out):
        weight = pow(base, k)
        out[0] = base**k
        return base**-2, 3.0 * weight, float(base**k)

    agree(kernel, *(lambda k=k: [2, k, np.zeros(1)] for k in (-3, 0, 62)))


def test_a_power_that_is_used_as_an_integer_stays_one():
    compiled = agree(lambda k: (3**k, 3**k * 0.5, k**2), lambda: [39])
    assert type(compiled.function(39)[0]) is int


def test_negation_flips_the_sign_of_nan_and_zero():
    agree(lambda x: (np.signbit(-np.nan), np.signbit(-x)), lambda: [0.0], lambda: [-np.nan])


def test_a_variable_that_starts_at_zero_keeps_a_uint64():
    def kernel(hashes, out):
        best = 0
        for each in hashes:
            if each > best:
                best = each
        out[0] = best
        return np.uint64(best), best == hashes[0]

    hashes = np.array([2**63 + 12344, 2**63 + 12345], np.uint64)
    out = np.zeros(1, np.uint64)
    assert numba.njit(kernel)(hashes, out) == (2**63 + 12345, False) and out[0] == hashes[1]


@pytest.mark.parametrize(("start", "last"), [("0", "word - hashes[1]"), ("-1", "float(word)"), ("0", "word")])
def test_a_variable_that_may_need_a_float_stays_one(start, last):
    space = {}
    exec(f"def kernel(hashes, n):\n word = {start}\n if n: word = hashes[0]\n return {last}", space)
    found = numba.njit(space["kernel"])(np.array([3, 4], np.uint64), 0)
    assert type(found) is float and found == eval(last, {"word": eval(start), "hashes": [3, 4]})
