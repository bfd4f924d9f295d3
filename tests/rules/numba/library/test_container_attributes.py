import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True)
def enabled():
    with kshim.configured(enable="container-attributes"):
        yield


def test_hasattr_tells_containers_from_scalars_and_still_prunes():
    same(lambda x: len(x) if hasattr(x, "__len__") else x + 1, [np.zeros(3)], ["ab"], [(1, 2.0)], [7])
    same(lambda: (hasattr({1}, "__iter__"), hasattr({1}, "__getitem__"), hasattr([1], "__getitem__")), [])


def test_a_branch_that_only_hasattr_kept_from_being_typed_still_compiles():
    with pytest.warns(kshim.KshimWarning, match="container-attributes"):
        assert numba.njit(lambda x: x.__len__() if hasattr(x, "__len__") else 1)(np.zeros(1)) == 1


test_the_advice = advice("numba/container_hasattr__scalar_or_array", ('"__len__"', '"shape"'))
