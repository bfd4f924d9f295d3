import shutil

import pytest

import kshim
from kshim.core import journal
from tests.rules.drivers.kernel_text import rewritten

RULE = "scalarize-small-aggregates"


@pytest.mark.host("numba-dpex")
def test_the_translator_gets_no_small_alloca_from_numba_dpex(monkeypatch):
    from kshim.ir.llvm import memory, read
    from tests.rules.drivers.scalarize_small_aggregates import dpex_kernel

    def small(text):
        sizes = [memory.size_of(one, f.layout) for f in read(text).functions for one in memory.allocas(f)]
        return sum(size in (2, 4) for size in sizes)

    counts = []
    monkeypatch.setattr(
        journal, "fired", lambda *_, before="", after="", **__: counts.append((small(before), small(after)))
    )
    with kshim.configured(only=RULE, strict=True):
        assert (dpex_kernel.compiled() == dpex_kernel.reference()).all()
    assert counts == [(1, 0)]


@pytest.mark.host("llvmlite")
@pytest.mark.skipif(
    not all(map(shutil.which, ["llvm-spirv-15", "llvm-as-15", "ocloc"])), reason="needs ocloc"
)
@pytest.mark.parametrize("number", [0, 5])
def test_the_trigger_is_gone_from_the_spirv_and_from_what_igc_reads(number):
    from tools import igc_trigger

    text = igc_trigger.module(igc_trigger.SHAPES[number])
    before, after = (igc_trigger.translated(one, "-15") for one in (text, rewritten(RULE, text, "llvm")))
    assert (igc_trigger.private_variables(before), igc_trigger.private_variables(after)) == (1, 0)
    assert igc_trigger.dumped_allocas(before)[0] == 1
    assert igc_trigger.dumped_allocas(after) == (0, 0)
