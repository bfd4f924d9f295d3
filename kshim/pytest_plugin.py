"""A pytest run under kshim: which rules fired in which tests, and what differs without kshim."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from kshim import hooks
from kshim.core import documents, journal

_RANK = ("passed", "xpassed", "xfailed", "skipped", "failed")
_COMPARING = "KSHIM_PYTEST_BASELINE"
_OUTPUTS = {
    "xmlpath": "--junitxml",
    "log_file": "--log-file",
    "debug": "--debug",
    "htmlpath": "--html",
    "report_log": "--report-log",
    "json_report_file": "--json-report-file",
    "allure_report_dir": "--alluredir",
}
"""The options of pytest and of common plugins that name a file to write."""


class Plugin:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._outcomes: dict[str, str] = {}
        self._fired: dict[str, set[str]] = defaultdict(set)
        self._without: dict[str, str] | None = None
        self._trouble = ""
        cleanup = ExitStack()
        self._events = cleanup.enter_context(journal.listening())
        config.add_cleanup(cleanup.close)

    def _take_rules(self) -> list[str]:
        rules = sorted({event.rule for event in self._events if event.action == "fired"})
        self._events.clear()
        return rules

    def pytest_collection_finish(self) -> None:
        for rule in self._take_rules():
            self._fired[rule].add("collection")
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["kshim_rules"] = list(self._fired)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        for rule in getattr(node, "workeroutput", {}).get("kshim_rules", ()):
            self._fired[rule].add("collection")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        # On the report, so that it travels from pytest-xdist's workers.
        (yield).get_result().kshim_rules = self._take_rules()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome: str = report.outcome
        if hasattr(report, "wasxfail"):
            outcome = "xpassed" if report.passed else "xfailed"
        if outcome in _RANK:
            self._outcomes[report.nodeid] = max(
                outcome, self._outcomes.get(report.nodeid, "passed"), key=_RANK.index
            )
        for rule in getattr(report, "kshim_rules", ()):
            self._fired[rule].add(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        option = self._config.option
        if hasattr(self._config, "workerinput"):
            return
        if path := os.environ.get(_COMPARING) or option.kshim_outcomes:
            documents.write_text(Path(path), json.dumps({"format": 1, "outcomes": self._outcomes}, indent=2))
        if option.kshim_compare and _COMPARING not in os.environ and session.exitstatus in (0, 1):
            self._without = self._run_without()
            session.exitstatus = session.exitstatus or int(bool(self._trouble))

    def _diverting(self, folder: str) -> list[str]:
        """The options that send a second run's files to `folder`."""
        config = self._config
        options = [f"--basetemp={folder}/tmp"]
        for name, flag in _OUTPUTS.items():
            if getattr(config.option, name, None):
                options += [f"{flag}={folder}/{name}"]
        if config.pluginmanager.has_plugin("logging") and config.getini("log_file"):
            options += [f"--log-file={folder}/log_file"]
        if config.pluginmanager.has_plugin("cacheprovider"):
            options += ["-o", f"cache_dir={folder}/cache"]
        return options + ["--no-cov"] * hasattr(config.option, "no_cov")

    def _run_without(self) -> dict[str, str] | None:
        """The same command line in a new process. Its own reports and cache go where they do no harm."""
        with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
            outcomes = Path(folder, "outcomes.json")
            command = [sys.executable, "-m", "pytest", *map(str, self._config.invocation_params.args)]
            end = command.index("--") if "--" in command else len(command)
            command[end:end] = ["--maxfail=0", *self._diverting(folder)]
            inherited = ("COV_CORE_", "COVERAGE_PROCESS_", "KSHIM_VERIFY")
            env = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
            env |= {"KSHIM": "0", _COMPARING: str(outcomes), "COVERAGE_FILE": f"{folder}/coverage"}
            done = subprocess.run(
                command, env=env, cwd=self._config.invocation_params.dir, capture_output=True
            )
            if not outcomes.exists():
                self._trouble = (
                    f"the run without kshim ended with status {done.returncode} and left no outcomes"
                )
                return None
            return dict(json.loads(outcomes.read_text("utf-8"))["outcomes"])

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write = terminalreporter.write_line
        terminalreporter.section("kshim")
        if not hooks.installed():
            write("kshim is off: KSHIM=0")
        for rule, tests in sorted(self._fired.items()):
            write(f"{rule} fired in {min(tests)}" + (f" and {len(tests) - 1} more" if len(tests) > 1 else ""))
        if not self._fired:
            write("no rule fired")
        if self._trouble:
            write(self._trouble, red=True)
        if self._without is not None:
            pairs = {test: (self._without.get(test, "not run"), now) for test, now in self._outcomes.items()}
            changed = {test: pair for test, pair in pairs.items() if pair[0] != pair[1]}
            for test, (before, now) in changed.items():
                word = {"passed": "cured", "failed": "harmed"}.get(now, "changed")
                write(f"{word}: {test}: {before} without kshim, {now} with it", red=now == "failed")
            write(f"{len(pairs) - len(changed)} of {len(pairs)} tests have the same outcome without kshim")
