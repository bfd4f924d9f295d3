import hashlib
import json
import re
import subprocess
import sys
import textwrap

import pytest

pytest.importorskip("numpy")
import numpy as np

from tools import differential, programs, records
from tools.programs import loading, races, trial, verdicts

SLICE = range(39, 48)
CURED = 89
"""The seed of `row -= other[::-1]` for two names of one row."""


@pytest.fixture(scope="module")
def sample():
    return [programs.generate(seed) for seed in range(100)]


def command(*options):
    arguments = [sys.executable, "-m", "tools.differential", *map(str, options)]
    return subprocess.run(arguments, cwd=records.ROOT, capture_output=True, text=True)


def test_a_seed_gives_one_program_on_every_python(sample):
    # A change to the generator changes this, and what SLICE and CURED stand for.
    assert hashlib.sha256(repr(sample).encode()).hexdigest()[:16] == "25864d06008e0ef8"


def test_the_programs_differ_and_about_half_are_parallel(sample):
    assert len({program.source for program in sample}) == len(sample)
    assert 35 < sum(program.parallel for program in sample) < 65


def test_the_order_of_a_prange_never_matters(sample):
    looping = [program for program in sample if program.parallel and "prange" in program.source]
    assert len(looping) > 10
    for program in looping:
        forward = loading.load(program.source, *program.placements.values(), compiled=False)
        backward = loading.load(program.source, *program.placements.values(), compiled=False)
        backward["prange"] = lambda *bounds: reversed(range(*bounds))
        for name, placement in program.placements.items():
            results = (trial.call(names, placement, 0) for names in (forward, backward))
            assert trial.difference(*results) == "", (name, program.source)


@pytest.mark.parametrize(
    ("writes", "reads", "free"),
    [
        (["x[i, ...]"], ["x[i, ...]"], True),
        (["m[i, :1]"], ["m[i]"], True),
        (["m[i, :1]"], ["m[:, 1]"], True),
        (["m[i, :1]"], ["m.T[i]"], False),
        (["x[i, ...]"], ["x[::-1][i, ...]"], False),
        (["x[:1]"], [], False),
    ],
)
def test_a_race_is_an_address_that_one_iteration_writes_and_another_uses(writes, reads, free):
    assert races.race_free({"x": np.zeros(4), "m": np.zeros((4, 4))}, "4", writes, reads) == free


RIGHT = {"outcome": "right", "bits": "1", "exact": True, "leaked": 0}
INEXACT = RIGHT | {"bits": "2", "exact": False}
LEAK = RIGHT | {"outcome": "leak", "leaked": 30}
WRONG = {"outcome": "wrong", "leaked": 0}


def run_of(*placements, problems=()):
    worst = next((found for found in placements if found["outcome"] != "right"), RIGHT)
    return {"outcome": worst["outcome"], "placements": dict(enumerate(placements)), "problems": problems}


@pytest.mark.parametrize(
    ("off", "on", "verdict"),
    [
        (run_of(RIGHT), run_of(RIGHT), "right"),
        (run_of(INEXACT), run_of(INEXACT), "right"),
        (run_of(WRONG), run_of(RIGHT), "cured"),
        (run_of(WRONG), run_of(WRONG), "still wrong"),
        (run_of(WRONG), run_of(LEAK), "still wrong"),
        (run_of(WRONG), run_of(WRONG, problems=["no copy"]), "warned"),
        (run_of(LEAK), run_of(LEAK), "leaks anyway"),
        ({"outcome": "refused"}, {"outcome": "refused"}, "refused anyway"),
        (run_of(RIGHT), run_of(WRONG), "harmed"),
        (run_of(RIGHT), run_of(INEXACT), "harmed"),
        (run_of(RIGHT), run_of(LEAK), "harmed"),
        (run_of(LEAK), run_of(LEAK | {"leaked": 60}), "harmed"),
        (run_of(RIGHT), run_of(RIGHT, problems=["no copy"]), "harmed"),
        (run_of(RIGHT), {"outcome": "refused"}, "harmed"),
        (run_of(RIGHT, WRONG), run_of(WRONG, RIGHT), "harmed"),
        (run_of(RIGHT, WRONG), {"outcome": "crashed"}, "harmed"),
        (None, run_of(RIGHT), "right"),
        (None, run_of(RIGHT, INEXACT), None),
        (None, run_of(RIGHT, problems=["no copy"]), None),
        (None, {"outcome": "hang"}, None),
    ],
)
def test_the_verdict(off, on, verdict):
    assert verdicts.verdict(off, on) == verdict


def test_a_run_goes_on_after_a_stop_a_crash_a_hang_and_a_restart(tmp_path):
    worker = """
        import os, signal, sys
        from pathlib import Path
        from tools import records

        path = Path(sys.argv[1])
        for test in ("SIGKILL", "SIGALRM", "large", "last"):
            if not records.finished(records.read(path), test):
                records.append(path, test, "running")
                if test.startswith("SIG"):
                    signal.raise_signal(getattr(signal, test))
                records.append(path, test, "right")
                if test == "large":
                    sys.exit(records.RESTART)
    """
    path = tmp_path / "outcomes.jsonl"
    records.append(path, "stopped", "running")
    records.complete(["-c", textwrap.dedent(worker), str(path)], False, path, {})
    assert {test: record["outcome"] for test, record in records.read(path).items()} == {
        "stopped": "waiting",
        "SIGKILL": "crashed",
        "SIGALRM": "hang",
        "large": "right",
        "last": "right",
    }


def test_folders_are_summed_up_and_one_of_other_versions_is_refused(tmp_path, capsys):
    for folder, outcomes in {"old": [RIGHT, WRONG], "new": [RIGHT]}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "stack.json").write_text(json.dumps({"python": "2.7", "numba": folder}))
        for seed, found in enumerate(outcomes):
            records.append(tmp_path / folder / "off.jsonl", str(seed), **run_of(RIGHT))
            records.append(tmp_path / folder / "on.jsonl", str(seed), **run_of(found))

    assert differential.main(["--sum", str(tmp_path / "old"), str(tmp_path / "new")]) == 1
    assert capsys.readouterr().out.splitlines()[2:5] == [
        "| old | 2.7 | old | 2 | 2 | 1 | 0 | 0 | 0 | 0 | 0 | 1 |",
        "| new | 2.7 | new | 1 | 1 | 0 | 0 | 0 | 0 | 0 | 0 | 1 |",
        "| All |  |  | 3 | 3 | 1 | 0 | 0 | 0 | 0 | 0 | 2 |",
    ]
    assert differential.main([f"--out={tmp_path / 'new'}", "--count=1", "--arm=none"]) == 0
    assert differential.main([f"--out={tmp_path / 'new'}", "--count=2", "--arm=none"]) == 2
    assert differential.main([f"--out={tmp_path / 'new'}", "--count=1"]) == 2


@pytest.mark.host("numba")
def test_each_kind_of_fault_is_seen(python):
    """One kernel has them all, and its argument chooses. The faults exist only in compiled code."""
    source = """
from numba.extending import intrinsic, overload

def fault(kind, x):
    return x

@intrinsic
def count(typing_context, x, up):
    def generate(context, builder, signature, arguments):
        with builder.if_else(arguments[1]) as (then, otherwise):
            with then:
                context.nrt.incref(builder, x, arguments[0])
            with otherwise:
                context.nrt.decref(builder, x, arguments[0])
    return types.none(x, up), generate

@overload(fault)
def compiled_fault(kind, x):
    def faulty(kind, x):
        if kind == 1:
            return at_address(x.ctypes.data, len(x))
        if kind == 2 or kind == 3:
            count(x, kind == 2)
        if kind == 4:
            at_address(8 * kind, 1)[0] = 1.0
        while kind == 5:
            at_address(x.ctypes.data, 1)[0] += np.random.random()
        if kind == 6:
            raise TypeError("not this one")
        return x
    return faulty

@njit
def kernel(kind):
    return fault(kind, np.ones(6))

def new_memory(fill):
    return np.zeros(1)
"""
    kinds = ["none", "freed", "kept", "released twice", "wild store", "endless", "raises"]
    code = f"""
        import json
        from tools.programs import Program, isolation

        placements = {{name: f"dict(kind={{kind}})" for kind, name in enumerate({kinds})}}
        print(json.dumps(isolation.check(Program(0, {source!r}, placements, False, ()), 1)))
    """
    result = python(code, KSHIM=0, **trial.ENVIRONMENT)
    found = json.loads(result.stdout)["placements"]
    assert found.pop("released twice")["outcome"] in ("wrong", "crashed")
    assert {name: x["outcome"] for name, x in found.items()} == {
        "none": "right",
        "freed": "wrong",
        "kept": "leak",
        "wild store": "crashed",
        "endless": "hang",
        "raises": "refused",
    }
    assert found["kept"]["leaked"] == trial.CALLS
    poison = np.full(8, int(trial.ENVIRONMENT["MALLOC_PERTURB_"]), np.uint8).view(np.float64).item()
    assert repr(poison) in found["freed"]["message"]


@pytest.mark.host("numba")
def test_a_slice_of_the_programs_is_right(tmp_path):
    options = [f"--first={SLICE.start}", f"--count={len(SLICE)}", f"--out={tmp_path}", "--arm=needed"]
    result = command(*options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert differential.summarise(tmp_path)["with"] == {"right": len(SLICE)}


@pytest.mark.host("numba")
def test_the_command_and_the_script_show_a_wrong_result_and_its_cure(tmp_path, python):
    summary = json.loads(command(f"--first={CURED}", "--count=1", f"--out={tmp_path}", "--json").stdout)
    assert (summary["without"], summary["with"]) == ({"wrong": 1}, {"right": 1})
    assert (summary["verdicts"], summary["findings"]) == ({"cured": 1}, [])
    assert summary["stack"]["python"] == sys.version.split()[0]

    script = command("--show", CURED).stdout
    assert not re.search(r"^(from|import) (tools|kshim)", script, re.MULTILINE)
    plain = python(script)
    assert (plain.returncode, ": wrong [" in plain.stdout) == (1, True), plain.stderr
    patched = python(["-m", "kshim", "run", "program.py"])
    assert patched.returncode == 0, patched.stdout + patched.stderr
