"""For the tests of numba-cuda."""

import numpy as np
import pytest

MARKS = [pytest.mark.host("numba-cuda"), pytest.mark.filterwarnings("ignore:.*(Grid size|Host array used)")]


def gpu():
    """`numba.cuda`, on a machine that has a GPU."""
    from numba import cuda

    if not cuda.is_available():
        pytest.skip("numba-cuda has no GPU here")
    return cuda


@pytest.fixture
def has_gpu():
    gpu()


NEEDS_GPU = pytest.mark.usefixtures("has_gpu")
"""For a right program, which runs in other processes and cannot skip there."""


def numbers(*shape, order="C"):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape).copy(order)


def fetch(array):
    """A host copy of any view. numba-cuda refuses to copy a reversed one."""
    if isinstance(array, np.ndarray | np.generic):
        return array
    packed = gpu().device_array(array.shape, array.dtype)
    packed[()] = array
    return packed.copy_to_host()
