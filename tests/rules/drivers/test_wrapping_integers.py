import pytest

import kshim
from tests.rules.advice import advice


@pytest.mark.host("numba")
def test_wrapping_integers():
    import numpy as np

    from tests.rules.numba.kernels import agree

    def kernel(a, k):
        return a << k, a >> k, a.view(np.uint64) >> k.view(np.uint64), (a * 4) >> 2, a + 1 < a

    a = np.array([1024, -1024, 2**63 - 1, 2**62 + 5, 7])
    with kshim.configured(enable="wrapping-integers"):
        agree(kernel, *[(a, np.full(5, k)) for k in (0, 3, 63, 64, 200, -1)])


@pytest.mark.host("numba")
def test_wrapping_integers_twice_is_once():
    from kshim.rules.drivers.wrapping_integers import CURES

    (rewrite,) = CURES["llvm"]
    text = "define i8 @f(i8 %a) {\n  %1 = add nuw nsw i8 %a, 1\n  %2 = shl nsw i8 %1, %a\n  ret i8 %2\n}\n"
    near_miss = "define i8 @f(i8 %a) {\n  %1 = add i8 %a, 1\n  %2 = shl i8 %1, 7\n  ret i8 %2\n}\n"
    once = rewrite.apply(text, None)
    assert "nsw" not in once and "icmp ult i8 %a, 8" in once
    assert rewrite.apply(once, None) == once
    assert rewrite.apply(near_miss, None) == near_miss


test_the_advice = advice(
    "numba-documented/llvm_nsw__add_overflow_check",
    ("return x + 1 < x", "return x == np.iinfo(np.int64).max"),
)
