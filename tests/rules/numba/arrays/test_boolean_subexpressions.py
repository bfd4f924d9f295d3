import pytest

pytestmark = pytest.mark.host("numba")
np = pytest.importorskip("numpy")
numba = pytest.importorskip("numba")

A, B = np.array([True, True, False, False]), np.array([True, False, True, False])


@pytest.mark.parametrize(
    "condition", [lambda a, b: ~(a * b), lambda a, b: (a + b) == a, lambda a, b: (a + b) * 1.5 > 2]
)
def test_a_condition_gives_numpys_result(condition):
    assert numba.njit(condition)(A, B).tolist() == condition(A, B).tolist()


@pytest.mark.parametrize("number", [lambda a, b: (a + b) * 1.5, lambda a, b: ((a + b) * a + b) * 2])
def test_a_number_keeps_machine_integers(number):
    assert numba.njit(number)(A, B).tolist() == number(A.astype(int), B.astype(int)).tolist()
