import pytest

from kshim.memory.layout import View, dense_strides

np = pytest.importorskip("numpy")

CUTS = [np.s_[:, 0], np.s_[:, 1], np.s_[::-1, ::2], np.s_[1], np.s_[2:2], np.s_[1:3, 1:], np.s_[3, ::-2]]


def view(array, base):
    return View.of(array, array.ctypes.data - base.ctypes.data)


def test_overlap_is_exact_for_offsets_into_one_buffer():
    base = np.zeros((4, 5))
    for one in CUTS:
        for other in CUTS:
            want = np.shares_memory(base[one], base[other])
            assert view(base[one], base).overlaps(view(base[other], base)) == want, (one, other)


def test_the_extent_of_a_reversed_view_starts_before_its_address():
    base = np.zeros(10)
    assert view(base[7:2:-2], base).extent == (3 * 8, 8 * 8)


@pytest.mark.parametrize("order", "CF")
def test_dense_strides_are_numpys(order):
    assert dense_strides((2, 3, 4), 4, order) == np.zeros((2, 3, 4), np.float32, order).strides
