"""Checks a program: compiles it in this process, and calls it in children.

A crash, an endless loop or a damaged heap then costs one placement, and reaches neither a later program nor
the shared functions that are already compiled.
"""

from __future__ import annotations

import gc
import json
import os
import resource
import signal
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from kshim.matrix import observation
from tools.programs import trial
from tools.programs.loading import load
from tools.programs.program import Program

OUTCOMES = ("crashed", "hang", "wrong", "refused", "leak", "right")
"""The worst comes first."""

_SPARE_BYTES = 2 << 30


def deadline(seconds: float) -> float:
    """Processor time tells an endless loop from a busy machine. Only a deadlock needs the clock."""
    return max(60, 20 * seconds)


def _restrict(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, deadline(seconds))
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + _SPARE_BYTES
    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def in_child(work: Callable[[], dict[str, Any]], seconds: float) -> dict[str, Any]:
    """What `work` returns, or the outcome `crashed` or `hang`."""
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Numba's idle threads hold no lock
        child = os.fork()
    if child == 0:
        try:
            gc.freeze()
            _restrict(seconds)
            with open(writing, "w") as pipe:
                json.dump(work(), pipe)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading) as pipe:
        answer = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status in (-signal.SIGPROF, -signal.SIGALRM):
        return {"outcome": "hang", "message": f"still running after {seconds} s"}
    return {"outcome": "crashed", "message": f"exit status {status}"} if status else json.loads(answer)


def check(program: Program, seconds: float) -> dict[str, Any]:
    """The outcome for each placement, and the worst of them. Needs `trial.ENVIRONMENT` from the start."""
    placements = program.placements
    interpreted = load(program.source, *placements.values(), compiled=False)
    start = time.process_time()
    try:
        compiled = load(program.source, *placements.values(), compiled=True)
        with observation.watching() as seen:
            trial.compile_kernel(compiled, next(iter(placements.values())))
    except Exception as error:
        return {"outcome": "refused", "message": trial.describe(error)}
    compile_seconds = round(time.process_time() - start, 2)
    found = {
        x: in_child(partial(trial.run, compiled, interpreted, placements[x]), seconds) for x in placements
    }
    worst = min(found, key=lambda name: OUTCOMES.index(found[name]["outcome"]))
    message = f"{worst}: {found[worst]['message']}" if "message" in found[worst] else ""
    return {
        "outcome": found[worst]["outcome"],
        "message": message,
        "seconds": compile_seconds,
        "placements": found,
        "seen": asdict(seen),
    }
