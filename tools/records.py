"""Outcomes of a long run, appended to a file as they come so that a stopped run can go on."""

from __future__ import annotations

import gc
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Records = dict[str, dict[str, Any]]
RESTART = 75
"""The exit status with which a worker asks for a new process, to go on in."""


def read(path: Path) -> Records:
    """The latest record of each test."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {record["test"]: record for record in map(json.loads, lines)}


def append(path: Path, test: str, outcome: str, **more: object) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"test": test, "outcome": outcome, **more}) + "\n")


def finished(records: Records, test: str) -> bool:
    return test in records and records[test]["outcome"] not in ("waiting", "running")


def _running(path: Path) -> list[str]:
    return [test for test, record in read(path).items() if record["outcome"] == "running"]


def settle() -> None:
    """Between tests. Compilers keep much alive, and the collector would walk all of it again and again."""
    gc.collect()
    gc.freeze()


def complete(arguments: Sequence[str], patched: bool, path: Path, env: Mapping[str, str]) -> None:
    """Run `python ARGUMENTS`, which records to `path`, and run it again after each test that kills it.

    A test that ends it with `SIGALRM` counts as a hang.
    """
    command = [sys.executable, *(["-m", "kshim", "run"] if patched else []), *arguments]
    search = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = {**os.environ, **env, "KSHIM": str(int(patched)), "PYTHONPATH": search}
    log = path.with_suffix(".log")
    # A run that was stopped has left these, and they did not crash.
    for test in _running(path):
        append(path, test, "waiting")
    while True:
        with log.open("a") as output:
            status = subprocess.run(
                command, env=env, cwd=path.parent, stdout=output, stderr=output
            ).returncode
        running = _running(path)
        if status == RESTART and not running:
            continue
        # Pytest ends with 1 for failed tests, 2 when interrupted and 5 with nothing left to run.
        if status in (-signal.SIGINT, -signal.SIGTERM, 2) or (not running and status not in (0, 1, 5)):
            raise RuntimeError(f"the run ended with status {status}; see {log}")
        if not running:
            return
        for test in running:
            append(
                path,
                test,
                "hang" if status == -signal.SIGALRM else "crashed",
                message=f"exit status {status}",
            )
