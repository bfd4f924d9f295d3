"""Each run is a new process, with the same kernel file and an edited file of helpers."""

import time
from collections import namedtuple
from types import ModuleType

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, objmode
from numba.extending import overload

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")

HELPERS = """
import base, enum, numba, numpy as np
from numba.extending import overload

SCALE, UNUSED, DEEP = 2.0, 7, (base.TEN, 20)
TABLE = np.array([100.0, 200.0])

class Mode(enum.IntEnum):
    FAST = 3000

@numba.njit
def inner(x):
    return x + DEEP[0]

@numba.njit(cache=True)
def helper(x):
    return inner(x) - 1

def stub(x): ...

@overload(stub)
def stub_in_numba(x):
    return lambda x: x * 50000
"""
PROGRAM = """
import kshim, numba, helpers
from helpers import TABLE, Mode, helper

@numba.njit(cache=True)
def constants(x):
    return x * helpers.SCALE + TABLE[1] + Mode.FAST.value

@numba.njit(cache=True)
def calls(x):
    return helper(x)

@numba.njit(cache=True)
def overloaded(x):
    return helpers.stub(x)

print(*[(f(1.0), len(f.stats.cache_hits)) for f in (constants, calls, overloaded)])
"""
EDITS = [
    ("", "", "(3202.0, 0) (10.0, 0) (50000.0, 0)"),
    ("", "", "(3202.0, 1) (10.0, 1) (50000.0, 1)"),
    ("TEN = 10", "TEN = 11", "(3202.0, 1) (11.0, 0) (50000.0, 1)"),
    ("2.0, 7", "4.0, 8", "(3204.0, 0) (11.0, 1) (50000.0, 1)"),
    ("200.0])", "300.0])", "(3304.0, 0) (11.0, 1) (50000.0, 1)"),
    ("FAST = 3000", "FAST = 4000", "(4304.0, 0) (11.0, 1) (50000.0, 1)"),
    ("inner(x) - 1", "inner(x) - 5", "(4304.0, 1) (7.0, 0) (50000.0, 1)"),
    ("50000", "60000", "(4304.0, 1) (7.0, 1) (60000.0, 0)"),
]


def test_a_function_is_compiled_again_when_what_it_uses_has_changed(python, tmp_path):
    texts = {"helpers.py": HELPERS, "base.py": "TEN = 10"}
    for old, new, printed in EDITS:
        for name, text in texts.items():
            texts[name] = text.replace(old, new)
            (tmp_path / name).write_text(texts[name])
        # Python's own cache could miss an edit within the same second.
        for stale in tmp_path.glob("__pycache__/*.pyc"):
            stale.unlink()
        done = python(PROGRAM)
        assert (done.stdout.strip(), done.stderr) == (printed, ""), new


def test_a_random_global_stays_frozen_when_the_folder_moves_and_the_script_is_edited(python, tmp_path):
    (first := tmp_path / "first").mkdir()
    (first / "drawn.py").write_text(
        "import numba, random\nDRAW = random.random()\n@numba.njit(cache=True)\ndef draw(): return DRAW"
    )
    before = python("import kshim, drawn; print(drawn.draw())", PYTHONPATH=first)
    after = python(
        "import kshim, drawn as moved; print(moved.draw())", PYTHONPATH=first.rename(tmp_path / "next")
    )
    assert float(before.stdout) == float(after.stdout)


STARTED, VERBOSE, STEP = time.time(), False, 2
RUN, COUNTS = namedtuple("Run", "started size")(STARTED, 1), np.zeros(1)


def always(expr, caller, callee):
    return True


@njit(inline=always, parallel={"fusion": False})
def more(v):
    return v + STEP


def counted(x):
    return x


@overload(counted)
def _counted(x):
    COUNTS[0] += 1
    return lambda x: x


@right((np.ones(2),))
def test_what_differs_between_runs_is_not_frozen(v):
    if VERBOSE and len(v):
        print(STARTED)
    if not RUN.size < STEP:
        print(STARTED)
    with objmode(is_later="boolean"):
        is_later = time.time() >= STARTED
    return counted(more(v)), is_later


@right.script(fires=False)
def test_a_function_in_object_mode():
    @numba.jit(forceobj=True, looplift=False, cache=True)
    def is_later():
        return time.time() >= STARTED

    return is_later


@njit
def shifted(x, by=STARTED, scale=None):
    return x + by if scale is None else STARTED


@right((1.0,), callers=False)
def test_what_the_arguments_rule_out_is_not_frozen(x, unused=None):
    if x is None or unused is not None:
        return STARTED
    return shifted(x, 1.0)


exec(f"def generated(x): return x + 0 * {STARTED}", GENERATED := {})
generated = njit(GENERATED["generated"])
made = ModuleType("made")
made.SEED = STARTED
PAIR, NAMES, SCRATCH = (3, STARTED), tuple({"ash", "elm", "oak", "yew"}), np.full(4, STARTED)


@right((1,), callers=False)
def test_a_value_of_this_process_that_does_not_reach_the_result(x):
    size, _ = PAIR
    copy, is_verbose = SCRATCH.copy(), False
    copy[:] = size
    if is_verbose or x < 0:
        print(STARTED, made.SEED)
    return copy, "elm" in NAMES, generated(x)


test_the_advice = advice("numba/cache_callee__edited_constant", ("njit(cache=True)", "njit"))
