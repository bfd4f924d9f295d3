import random

import numpy as np
import pytest

numba = pytest.importorskip("numba")

import kshim
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def since(*release):
    return pytest.mark.skipif(numba.version_info.short < release, reason="Numba lacks the parameter")


def test_integers_around_each_power_of_ten_and_at_the_ends():
    near = [sign * (10**power + step) for power in range(20) for step in (-1, 0) for sign in (1, -1)]
    for kind in (np.int64, np.uint64, np.int8):
        least, most = np.iinfo(kind).min, np.iinfo(kind).max
        same(lambda n: f"{n}", *([kind(n)] for n in (least, most, *near) if least <= n <= most))


def test_a_histogram_counts_by_its_edges_and_refuses_an_infinite_range():
    rng = np.random.default_rng(0)
    readings = [[np.round(rng.normal(size=200), 1) + far, bins] for far in (0, 1e9) for bins in range(1, 60)]
    compiled = same(lambda a, bins: np.histogram(a, bins), *readings, [np.full(3, 2.0), 4])
    assert compiled(np.array([1, np.nan, 2]), 2)[0].tolist() == [1, 1]
    for odd in (np.inf, -np.inf):
        with pytest.raises(ValueError, match="not finite"):
            compiled(np.array([1, odd, 2]), 2)
    outside = np.array([np.nan, np.inf, -1e300, np.nextafter(0.7, 1), 0.7, -0.3, np.nextafter(-0.3, -1)])
    same(lambda a, bins: np.histogram(a, bins, (-0.3, 0.7)), *readings, [outside, 10])
    same(lambda a: np.histogram(a, 7), [np.arange(1500).reshape(30, 50).T % 22])


def test_only_numpys_von_mises_angles_are_centred():
    with kshim.configured(enable="centred-vonmises"):
        angles, pythons = numba.njit(
            lambda: (np.random.vonmises(0.0, 1.0, size=500), random.vonmisesvariate(-1.0, 1000.0))
        )()
    assert -np.pi <= angles.min() < 0 < angles.max() <= np.pi < pythons


def test_hasattr_tells_containers_from_scalars_and_still_prunes():
    same(lambda x: len(x) if hasattr(x, "__len__") else x + 1, [np.zeros(3)], ["ab"], [(1, 2.0)], [7])
    same(lambda: (hasattr({1}, "__iter__"), hasattr({1}, "__getitem__"), hasattr([1], "__getitem__")), [])


def test_a_branch_that_only_hasattr_kept_from_being_typed_still_compiles():
    with pytest.warns(kshim.KshimWarning, match="container-attributes"):
        assert numba.njit(lambda x: x.__len__() if hasattr(x, "__len__") else 1)(np.zeros(1)) == 1


@since(0, 62)
def test_an_offset_is_in_bytes():
    calls = [
        [buffer, count, offset]
        for buffer in (bytes(range(16)), np.arange(8, dtype=np.int16))
        for count, offset in ((-1, 0), (-1, 4), (-1, 16), (1, 1), (3, 4))
    ]
    compiled = same(lambda buffer, count, offset: np.frombuffer(buffer, np.int32, count, offset), *calls)
    for count, offset in ((-1, -4), (-1, 20), (-1, 1), (4, 4)):
        with pytest.raises(ValueError, match="buffer"):
            compiled(bytes(16), count, offset)
