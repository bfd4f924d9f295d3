import itertools
import json
import sys

import pytest

from kshim.cli import main
from kshim.verify import trials

PROGRAM = """
import sys, numba, numpy as np
def needs(a):
    return a.flat[-1]
def indifferent(a, i):
    return a.flat[i]
a = np.arange(12)[4:10]
numba.njit(indifferent)(a, 1)
sys.exit(int(numba.njit(needs)(a) != int(sys.argv[1])))
"""


def bisect(capsys, *command):
    status = main(["bisect", "--json", "--repeat", "1", "--", *map(str, command)])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_smallest_finds_every_subset(size):
    for needed in itertools.combinations(range(6), size):
        assert trials.smallest(range(6), set(needed).issubset) == list(needed)


@pytest.mark.host("numba")
@pytest.mark.parametrize(
    "want, outcome, variable", [(9, "cures", "KSHIM_ENABLE"), (3, "harms", "KSHIM_DISABLE")]
)
def test_both_directions(tmp_path, capsys, want, outcome, variable):
    (tmp_path / "app.py").write_text(PROGRAM)
    status, found = bisect(capsys, sys.executable, tmp_path / "app.py", want)
    assert (status, found["outcome"]) == (1, outcome)
    assert found["settings"] == {variable: "negative-flat-index@__main__.needs"}


@pytest.mark.parametrize("command", ["true", "false"])
def test_nothing_changes_the_outcome(capsys, command):
    status, found = bisect(capsys, command)
    assert (status, found["outcome"]) == (0, "nothing")


def test_a_flaky_command(tmp_path, capsys):
    assert main(["bisect", "--", "mkdir", str(tmp_path / "only-once")]) == 2
    assert "flaky" in capsys.readouterr().out


def test_a_missing_command(capsys):
    assert main(["bisect", "--", "no-such-program"]) == 2
    assert "no-such-program: No such file" in capsys.readouterr().err
