"""The pytest plugin behind `tools.suites`: writes each outcome to a file and skips tests already there."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from tools.records import append, finished, read, settle

VARIABLE = "SUITE_RECORD"
_reports: list[pytest.TestReport] = []


def _name(item: pytest.Item) -> str:
    # Node ids of installed packages depend on pytest's root folder, or lack the file altogether.
    return f"{item.path.parent.name}/{item.path.name}::{item.nodeid.partition('::')[2]}"


def _listening() -> AbstractContextManager[list[Any]]:
    return import_module("kshim.core.journal").listening() if "kshim" in sys.modules else nullcontext([])


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    path = Path(os.environ[VARIABLE])
    records = read(path)
    other = read(Path(os.environ["SUITE_PASSED"])) if os.environ.get("SUITE_PASSED") else {}
    passed = {test for test, record in other.items() if record["outcome"] == "passed"}
    items[:] = [item for item in items if not finished(records, _name(item)) and _name(item) not in passed]
    for item in items:
        if records.get(_name(item), {}).get("outcome") != "waiting":
            append(path, _name(item), "waiting")


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _reports.append(report)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    path = Path(os.environ[VARIABLE])
    append(path, _name(item), "running")
    _reports.clear()
    settle()
    start = time.process_time()
    with _listening() as events:
        result = yield
    failures = [report for report in _reports if report.failed]
    outcome = (
        "failed"
        if failures
        else "skipped"
        if any(r.skipped for r in _reports[:1] + _reports[-2:])
        else "passed"
    )
    crash = getattr(failures[0].longrepr, "reprcrash", None) if failures else None
    append(
        path,
        _name(item),
        outcome,
        message=" ".join(crash.message.split())[:300] if crash else "",
        rules=sorted({event.rule for event in events if event.action == "fired"}),
        problems=[f"{event.rule}: {event.detail}" for event in events if event.action == "problem"],
        seconds=round(time.process_time() - start, 2),
    )
    return result
