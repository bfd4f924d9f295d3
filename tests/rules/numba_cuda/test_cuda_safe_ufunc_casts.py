from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kshim.core import journal
from tests.gpu import MARKS, NEEDS_GPU, fetch, gpu
from tests.harm import right
from tests.rules.advice import advice

pytestmark = MARKS

TYPES = ("i4", "f4", "f8")
I4, F4, F8 = np.arange(4, dtype="i4"), np.arange(4, dtype="f4"), np.arange(4) / 3


@pytest.fixture
def wider():
    # The host comes first, as in a program: importing it loads the rule.
    import_module("numba.cuda")
    return import_module("kshim.rules.numba_cuda.cuda_safe_ufunc_casts").wider


def pair(name):
    return name and (np.dtype(name),) * 2


@pytest.mark.parametrize(
    ("operands", "picked", "want"),
    [
        ((I4, F8), "i4", "f8"),
        ((F4, F8), "f4", "f8"),
        ((I4, 0.5), "i4", "f8"),
        ((I4, np.nan), "i4", "f8"),
        ((I4, 2**40), "i4", "f8"),
        ((I4, 2), "i4", None),
        ((I4, 2.0), "i4", None),
        ((F4, 0.1), "f4", None),
        ((I4, np.arange(4)), "i4", None),
        ((F4, np.array([0.5, np.nan])), "f4", None),
        ((I4, np.array([2**31])), "i4", "f8"),
    ],
    ids=str,
)
def test_which_signature_is_taken(wider, operands, picked, want):
    assert wider(list(map(np.asarray, operands)), pair(picked), map(pair, TYPES)) == pair(want)


@pytest.mark.parametrize(("operands", "only"), [((I4, F8), "i4"), ((F8, 1j), "f8")], ids=str)
def test_a_cut_that_no_signature_avoids_is_named(wider, operands, only):
    with pytest.warns(Warning, match=f"to {np.dtype(only)}; add a signature"):
        assert wider(list(map(np.asarray, operands)), pair(only), [pair(only)]) is None


def test_rounding_that_no_signature_avoids_is_quiet(wider):
    with journal.listening() as events:
        assert wider([F8, F8], pair("f4"), [pair("f4")]) is None
    assert not events


@pytest.fixture(scope="module")
def add():
    from numba import vectorize

    gpu()

    @vectorize([f"{t}({t}, {t})" for t in TYPES], target="cuda")
    def add(a, b):
        return a + b

    return add


@pytest.fixture(scope="module")
def add_rows():
    from numba import guvectorize

    gpu()

    @guvectorize([f"void({t}[:], {t}[:], {t}[:])" for t in TYPES], "(n),(n)->(n)", target="cuda")
    def add_rows(a, b, out):
        for i in range(len(out)):
            out[i] = a[i] + b[i]

    return add_rows


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize(
    ("array", "scalar"),
    [(I4, 0.5), (I4, np.float32(0.5)), (I4, 2), (F4, 0.1), (I4.reshape(2, 2).T, 0.5)],
    ids=str,
)
def test_ufunc_with_a_scalar(add, array, scalar, on_device):
    operand = gpu().to_device(array) if on_device else array
    assert_array_equal(fetch(add(operand, scalar)), array + scalar, strict=True)
    assert_array_equal(fetch(add(scalar, operand)), array + scalar, strict=True)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize(("a", "b"), [(I4, F8), (F8, I4), (F4, F8), (F8, F4), (F4, F4)], ids=str)
def test_gufunc_with_two_types(add_rows, a, b, on_device):
    operands = [gpu().to_device(x) if on_device else x for x in (a, b)]
    assert_array_equal(fetch(add_rows(*operands)), a + b, strict=True)


def test_a_gufunc_keeps_to_the_type_of_its_output(add_rows):
    narrow, wide = np.zeros(4, "f4"), np.zeros(4)
    add_rows(F4, F8, out=narrow)
    add_rows(F4, F8, out=wide)
    assert_array_equal(narrow, F4 + F8.astype("f4"))
    assert_array_equal(wide, F4 + F8)


def test_a_ufunc_keeps_to_the_type_of_its_output(add, monkeypatch):
    monkeypatch.setattr("kshim.core.journal._events", {})  # a warning comes once, and an earlier test had it
    out = gpu().to_device(np.zeros(8, "i4"))
    with pytest.warns(Warning, match="cut from float64 to int32"):
        add(I4, 0.5, out=out[:4])
    assert_array_equal(out.copy_to_host(), [*I4, 0, 0, 0, 0])


@NEEDS_GPU
@right.script(fires=False)
def test_casts_that_lose_nothing_keep_the_dtype_of_the_result():
    from numba import guvectorize, vectorize

    @vectorize(["i4(i4, i4)", "f8(f8, f8)"], target="cuda")
    def add(a, b):
        return a + b

    @guvectorize([f"void({t}[:], {t}[:], {t}[:])" for t in ("i4", "f8")], "(n),(n)->(n)", target="cuda")
    def add_rows(a, b, out):
        for i in range(len(out)):
            out[i] = a[i] + b[i]

    return lambda: (add(I4, 2.0), add_rows(I4, np.arange(4)), add_rows(I4, np.arange(4.0)))


test_the_advice = advice(
    "cuda/ufunc_cast__scalar", ("(add)(A, 0.5)", '(add)(A.astype("f8"), np.full(4, 0.5))')
)
