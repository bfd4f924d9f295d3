"""`pytest --kshim-verify`: watch the kernels that the tests call, and fail the run on a finding."""

import os
import tempfile
from pathlib import Path
from typing import Any

import pytest

from kshim import verify
from kshim.core.text import printable
from kshim.verify import report

_FOLDER = pytest.StashKey[tempfile.TemporaryDirectory[str]]()
_REPORT = pytest.StashKey[report.Report]()


def pytest_configure(config: pytest.Config) -> None:
    # pytest-xdist's workers inherit the variable, and add to the same folder.
    if verify.VARIABLE not in os.environ:
        config.stash[_FOLDER] = folder = tempfile.TemporaryDirectory(prefix="kshim-")
        os.environ.update(verify.Budget(folder.name).variable())
        config.add_cleanup(folder.cleanup)
    verify.watch()


def pytest_sessionfinish(session: pytest.Session) -> None:
    stash = session.config.stash
    if _FOLDER in stash:
        stash[_REPORT] = report.build(Path(stash[_FOLDER].name), Path("kshim-findings").resolve())
        session.exitstatus = session.exitstatus or int(bool(stash[_REPORT].findings))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if _REPORT in config.stash:
        terminalreporter.section("kshim verify")
        for line in report.lines(config.stash[_REPORT]):
            terminalreporter.write_line(printable(line))
