"""A group's name works wherever a rule's id does."""

import json

import pytest

import kshim
from kshim.cli import main
from kshim.core import tables
from kshim.rules import catalog

STACK = kshim.Stack("numba", {"numba": "0.68.0", "llvmlite": "0.50.0", "llvm": "22", "python": "3.11"})


def on(**settings):
    with kshim.configured(strict=True, **settings):
        return {each.rule for each in kshim.decisions(STACK) if each.covers("m.kernel")}


def members(group):
    return {rule for rule in catalog.ids("numba") if catalog.group(rule) == group}


def test_without_conformance_the_compiler_fixes_keep_their_gates():
    left = on(disable=" Conformance ")
    assert left == on() & members("miscompilation") and set() < left < members("miscompilation")


@pytest.mark.parametrize("group", ["Opt_In", "fallback"])
def test_a_group_is_enabled_for_some_kernels(group):
    assert on(enable=f"{group}@kernel") - on() == members(group.lower().replace("_", "-"))
    assert on(enable=f"{group}@other") == on()


def test_only_a_group():
    assert on(only="conformance") == members("conformance")


def test_a_mistyped_group_is_named():
    with pytest.raises(kshim.KshimError, match="the nearest is 'conformance'"):
        on(disable="conformence")


@pytest.mark.parametrize(
    "disabled, status, cures",
    [("conformance", 0, {"declined"}), ("miscompilation", 1, {"off"}), ("numpy-clip", 1, {"off"})],
)
def test_check_accepts_the_choice_of_compiler_fixes(disabled, status, cures, tmp_path, capsys):
    (path := tmp_path / "requirements.txt").write_text("numba==0.60.0\nkshim")
    with kshim.configured(disable=disabled):
        assert main(["check", str(path), "--json"]) == status
    assert {bug["cure"] for bug in json.loads(capsys.readouterr().out)["bugs"]} - {"on", "opt-in"} == cures


def test_the_group_says_whether_a_rule_is_a_default():
    defaults = {bug.rule for bug in tables.built_in() if bug.default}
    assert defaults == {*catalog.matching("miscompilation"), *catalog.matching("conformance")}


def test_a_table_is_named_for_its_rule():
    for path in tables.BUILT_IN.glob("*/*.toml"):
        assert {bug.rule for bug in tables.load(path, catalog.ids())} == {path.stem.replace("_", "-")}
