"""The environment variables, in real processes."""

import pytest

from kshim.core import settings

SHOW = """
    import kshim
    stack = kshim.Stack("numba", {"numba": "0.68.1"})
    print(kshim.installed(), *(d.rule for d in kshim.decisions(stack) if d.on))
"""


def test_import_loads_no_host_and_no_library(python):
    done = python("import sys; before = set(sys.modules); import kshim; print(*set(sys.modules) - before)")
    assert {name.partition(".")[0] for name in done.stdout.split()} <= {"kshim", "importlib", "warnings"}


@pytest.mark.parametrize("word", ["0", "off", " False ", "NO\r"])
def test_off_does_nothing_at_all(python, word):
    code = "import sys; was = sys.meta_path[:]; import kshim; print(kshim.installed(), sys.meta_path == was)"
    done = python(code, KSHIM=word, KSHIM_ENABLE="nonsense")
    assert (done.stdout, done.stderr) == ("False True\n", "")


def test_words_as_people_type_them():
    read = settings.read({"KSHIM_STRICT": " Yes\r", "KSHIM_LOG": "DEBUG ", "KSHIM_DUMP": " "})
    assert read == settings.Settings(strict=True, log="debug")


@pytest.mark.parametrize(
    "variables, message",
    [
        (
            {"KSHIM_DISABLE": "safe-loop-fuson"},
            "KSHIM_DISABLE: unknown rule 'safe-loop-fuson'; the nearest is 'safe-loop-f",
        ),
        ({"KSHIM_LOG": "loud"}, "KSHIM_LOG='loud' is ignored: use one of info"),
        ({"KSHIM": "maybe"}, "KSHIM='maybe'"),
        ({"KSHIM_COMPAT": "absent.toml"}, "absent.toml: No such file"),
        ({"KSHIM_COMPAT": "tables"}, "bad.toml: key 'format'"),
    ],
)
def test_bad_input_warns_and_stops_only_when_strict(python, tmp_path, variables, message):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/bad.toml").write_text("format = 9")
    done = python(SHOW, **variables)
    assert done.returncode == 0 and done.stderr.count(message) == 1
    assert "True" in done.stdout and "safe-loop-fusion" in done.stdout
    strict = python(SHOW, KSHIM_STRICT=1, **variables)
    assert strict.returncode == 1 and message in strict.stderr and not strict.stdout


def test_a_users_table_adds_a_gate(python, tmp_path):
    entry = 'format = 1\n[[bug]]\nid = "b"\nsummary = "s"\nhost = "numba"\nrule = "wrapping-integers"\n'
    (tmp_path / "mine.toml").write_text(entry)
    assert "wrapping-integers" not in python(SHOW).stdout
    assert "wrapping-integers" in python(SHOW, KSHIM_COMPAT="mine.toml").stdout


def test_debug_logs_each_decision(python):
    assert "kshim: safe-loop-fusion is on for numba: " in python(SHOW, KSHIM_LOG="debug").stderr
