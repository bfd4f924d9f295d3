import pytest

import kshim
from kshim.core import journal
from tools.aggregate_programs import llvm_module

pytestmark = pytest.mark.host("llvmlite")
llvm = pytest.importorskip("llvmlite.binding")

RULE = "scalarize-small-aggregates"
TEXT = llvm_module(0, typed=True)


def has_alloca(module):
    return "alloca" in str(module.get_function("f"))


def test_text_and_bitcode_are_rewritten_only_when_the_rule_is_due():
    plain = llvm.parse_assembly(TEXT, llvm.create_context())
    assert has_alloca(plain)
    with kshim.configured(enable=RULE, strict=True):
        rewritten = llvm.parse_assembly(TEXT, context=llvm.create_context())
        assert not has_alloca(llvm.parse_bitcode(plain.as_bitcode()))
    assert not has_alloca(rewritten)
    assert "%pair.0" not in str(rewritten)


def test_invalid_text_gets_llvms_own_error():
    with (
        kshim.configured(enable=RULE, strict=True),
        pytest.raises(RuntimeError, match="LLVM IR parsing error"),
    ):
        llvm.parse_assembly(TEXT + "oops")


@pytest.mark.host("numba")
def test_what_numba_parses_is_not_this_hooks_business():
    with kshim.configured(enable=RULE), journal.listening() as events:
        module = eval(
            "llvm.parse_assembly(text)", {"__name__": "numba.core.codegen", "llvm": llvm, "text": TEXT}
        )
    assert has_alloca(module)
    assert events == []


def test_measuring_a_type_looks_for_no_driver(monkeypatch):
    from llvmlite import ir

    from kshim.hooks import igc

    searches = []
    monkeypatch.setattr(igc, "versions", lambda: searches.append(1) or {})
    assert ir.IntType(32).get_abi_size(llvm.create_target_data("e")) == 4
    assert not searches
    llvm.parse_assembly("")
    assert searches
