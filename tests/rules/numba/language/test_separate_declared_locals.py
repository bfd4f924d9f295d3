import pytest

numba = pytest.importorskip("numba")

pytestmark = pytest.mark.host("numba")


def kernel(x):
    halved_amount = x / 2
    return x + halved_amount


def test_a_declaration_reaches_its_own_function_only():
    assert numba.njit(kernel)(1) == 1.5
    before, declared = numba.njit(kernel), numba.njit(kernel)
    declared.locals["halved_amount"] = numba.int64
    try:
        assert (before(1), declared(1), numba.jit(nopython=True)(kernel)(1)) == (1.5, 1, 1.5)
    finally:
        declared.locals.clear()


def test_locals_that_are_passed_are_used():
    assert numba.njit(locals={"halved_amount": numba.int64})(kernel)(1) == 1
