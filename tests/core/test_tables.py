import pytest
import tomli_w

from kshim.core import tables
from kshim.errors import KshimError
from kshim.hooks import policy
from kshim.rules import catalog

GOOD = 'format = 1\n[[bug]]\nid = "b"\nsummary = "s"\nhost = "numba"\nrule = "safe-loop-fusion"\n'


def load(tmp_path, text):
    path = tmp_path / "mine.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return tables.load(path, catalog.ids())


def test_a_table_as_people_type_it(tmp_path):
    typed = (
        GOOD.replace("numba", " Numba").replace("safe-loop-", "Safe_Loop ")
        + 'versions.Numba = " >= 0.59 , <1"\n'
    )
    clean = GOOD + 'versions = { numba = ">=0.59,<1" }\n'
    assert load(tmp_path, "\ufeff" + typed.replace("\n", "\r\n")) == load(tmp_path, clean)


@pytest.mark.parametrize(
    "text, cause",
    [
        (GOOD.replace("= 1", "= 2"), "'format': 2 is newer"),
        (GOOD.replace("format = 1", ""), "'format'"),
        (GOOD + "[", "not valid TOML"),
        (GOOD.encode("utf-16"), "not UTF-8"),
        (GOOD.replace("fusion", "fuson"), "key 'rule'.*nearest is 'safe-loop-fusion'"),
        (GOOD.replace('"numba"', '"numbs"'), "key 'host'.*nearest is 'numba'"),
        (GOOD.replace('summary = "s"', ""), "missing.*summary"),
        (GOOD + "version = {}", "unknown key 'version'; the nearest is 'versions'"),
        (GOOD + 'versions = { numba = "0.60" }', "key 'versions.numba'.*not a version range"),
        (GOOD + "versions = { numba = 0.6 }", "key 'versions.numba': 0.6 is not a version range"),
        (GOOD + 'default = "no"', "Expected `bool`.*default"),
        (GOOD + GOOD.removeprefix("format = 1"), "used twice"),
    ],
)
def test_a_bad_table_names_file_key_and_cause(tmp_path, text, cause):
    with pytest.raises(KshimError, match=f"mine.toml.*{cause}"):
        load(tmp_path, text)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "big.toml", "wb") as file:
        file.truncate(2**30)
    with pytest.raises(KshimError, match="limit of 32 MiB"):
        tables.load(tmp_path / "big.toml", ())


def test_entries_survive_being_written_out(tmp_path):
    text = tomli_w.dumps({"format": 1, "bug": [tables.entry(bug) for bug in policy.bugs()]})
    assert load(tmp_path, text) == policy.bugs()


def test_the_built_in_tables_are_valid():
    paths = sorted(tables.BUILT_IN.glob("*/*.toml"))
    assert [bug for path in paths for bug in tables.load(path, catalog.ids())] == tables.built_in() != []


def test_each_bug_names_a_rule_that_serves_its_host():
    assert [bug.id for bug in policy.bugs() if bug.rule not in catalog.ids(bug.host)] == []


@pytest.mark.parametrize("rule", catalog.ids())
def test_each_rule_explains_itself(rule):
    assert "Before::" in catalog.doc(rule) and "After::" in catalog.doc(rule)
    assert rule.startswith("fallback-") or any(bug.rule == rule for bug in policy.bugs())
