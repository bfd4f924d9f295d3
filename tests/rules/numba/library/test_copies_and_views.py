import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@numba.njit
def clear(v):
    v[:] = 0


def test_a_write_reaches_the_array_where_numpys_does():
    def kernel(m, step):
        m[1:, ::step].ravel()[0] = -1
        flat = np.ravel(m[:2, ::step])
        flat += 5
        for i in range(flat.size):
            flat[i] *= 2
        clear(m[2:, ::step].ravel()[1:])

    same(kernel, *((np.arange(12).reshape(3, 4), step) for step in (1, -1, 3, 4)))


@right((50,))
def test_a_flat_view_keeps_its_array_alive(n):
    flat = np.arange(2.0 * n).reshape(2, n)[1:, :].ravel()
    flat[0] = -1
    return flat, np.zeros(2 * n)


FRAME = np.dtype([("id", "i8"), ("pixels", "f8", (4, 4))], align=True)


@right((40,), callers=False)
def test_a_field_of_a_record_is_still_copied(n):
    table = np.zeros(n, FRAME)
    flat = table[n // 2]["pixels"][1:, :].ravel()
    flat[0] = len(table)
    return flat


@right((np.arange(6.0).reshape(3, 2), np.array([1, 0])), fires=False, callers=False)
def test_a_result_that_is_only_returned_or_that_numpy_copies(m, columns):
    chosen = m[:, columns]
    chosen[1:, :].ravel()[0] = 9
    return m[1:, :].ravel(), chosen


@numba.extending.register_jitable
def largest(x):
    scratch = x[:, :].ravel()
    scratch[0] = max(scratch[0], scratch[-1])
    return scratch[0]


@numba.extending.register_jitable
def picked(m, columns):
    return m[:, columns]


@right((np.arange(6.0).reshape(3, 2), np.array([1, 0])), fires=False, callers=False)
def test_a_scratch_copy_of_an_array_from_another_function(m, columns):
    chosen = picked(m, columns)
    scratch = chosen[1:, :].ravel()
    scratch[0] = -1
    return largest(chosen), scratch[0], chosen


@right((np.ones((2, 2)),), fires=False, callers=False)
def test_a_library_result_that_numpy_lays_out_otherwise(m):
    rows, _ = np.nonzero(m)
    rows[::1].ravel()[0] = 9
    return rows


test_the_advice = advice("numba/shared_result__flat_rows", ("m[1:, :]", "m[1:]"))
