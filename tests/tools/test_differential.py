import json
import subprocess
import sys

import pytest

pytest.importorskip("numpy")
from tools import differential, programs, records


def test_a_seed_gives_one_program():
    assert programs.generate(5) == programs.generate(5)
    assert len({programs.generate(seed).source for seed in range(200)}) > 150


def test_the_order_of_a_prange_never_matters():
    def backward(n):
        return reversed(range(n))

    for program in (programs.generate(seed) for seed in range(400)):
        outcomes = []
        for order in (range, backward):
            memory, arguments = program.inputs()
            outcomes.append(repr([*program.load(order)(*arguments), memory]))
        assert outcomes[0] == outcomes[1], program.source


@pytest.mark.host("numba")
@pytest.mark.parametrize("seed", range(20))
def test_a_generated_program_is_right(seed):
    program = programs.generate(seed)
    assert differential.check(program) == ("right", ""), program.source


@pytest.mark.host("numba")
def test_the_command_shows_a_wrong_result_and_its_cure(tmp_path):
    def is_serial_transpose(program):
        return not program.parallel and program.source.endswith("s = 1.0\n    m += m.T\n    return (s,)\n")

    seed = next(seed for seed in range(10_000) if is_serial_transpose(programs.generate(seed)))
    options = [f"--first={seed}", "--count=1", f"--out={tmp_path}", "--json"]
    command = [sys.executable, "-m", "tools.differential", *options]
    result = subprocess.run(command, cwd=records.ROOT, capture_output=True, text=True)
    assert json.loads(result.stdout) == {
        "programs": 1,
        "without": {"wrong": 1},
        "with": {"right": 1},
        "findings": [],
    }
