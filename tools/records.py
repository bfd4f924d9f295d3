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


def read(path: Path) -> Records:
    """The latest record of each test."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {record["test"]: record for record in map(json.loads, lines)}


def append(path: Path, test: str, outcome: str, **more: object) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"test": test, "outcome": outcome, **more}) + "\n")


def finished(records: Records, test: str) -> bool:
    return test in records and records[test]["outcome"] not in ("waiting", "running")


def settle() -> None:
    """Between tests. Compilers keep much alive, and the collector would walk all of it again and again."""
    gc.collect()
    gc.freeze()


def complete(arguments: Sequence[str], patched: bool, path: Path, env: Mapping[str, str]) -> None:
    """Run `python ARGUMENTS`, which records to `path`, and run it again after each test that kills it."""
    command = [sys.executable, *(["-m", "kshim", "run"] if patched else []), *arguments]
    search = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = {**os.environ, **env, "KSHIM": str(int(patched)), "PYTHONPATH": search}
    log = path.with_suffix(".log")
    while True:
        with log.open("a") as output:
            status = subprocess.run(
                command, env=env, cwd=path.parent, stdout=output, stderr=output
            ).returncode
        running = [test for test, record in read(path).items() if record["outcome"] == "running"]
        # Pytest ends with 1 for failed tests, 2 when interrupted and 5 with nothing left to run.
        if status in (-signal.SIGINT, -signal.SIGTERM, 2) or (not running and status not in (0, 1, 5)):
            raise RuntimeError(f"the run ended with status {status}; see {log}")
        if not running:
            return
        for test in running:
            append(path, test, "crashed", message=f"exit status {status}")
