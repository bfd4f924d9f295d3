import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_norm_of_vectors_that_blas_cannot_step_through():
    v, records = np.arange(1.0, 9), np.array([(1, 3.0), (2, 4.0)], [("tag", "i4"), ("x", "f8")])
    norm = numba.njit(lambda v: np.linalg.norm(v))
    for view in (v[3::-1], v[::-3], v[::2], np.broadcast_to(v[:1], 4), records["x"], v[:0:-1][:0]):
        assert norm(view) == pytest.approx(np.linalg.norm(view))


@right((np.arange(9.0)[::2] / 7, np.arange(9.0) / 7))
def test_a_vector_that_blas_steps_through(v, w):
    return np.linalg.norm(v), np.linalg.norm(w[::3])


@right((np.broadcast_to(np.float32(0), 50), 50), (np.ones(8, "f4")[::-1], 1), (np.ones(3, "f4,i2")["f0"], 1))
def test_zeros_and_single_items_are_not_copied(v, count):
    return np.linalg.norm(v[:count])


test_the_advice = advice("numba/norm_stride__reversed", ("v[1::-1]", "v[1::-1].copy()"))
