"""Run cases three ways in one environment."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from itertools import groupby
from typing import Any

from kshim.core import gate, settings
from kshim.core.stack import Stack
from kshim.matrix import freshness, verdicts
from kshim.matrix.cases import Case
from kshim.matrix.harm import Observation, harm
from kshim.matrix.process import Worker
from kshim.matrix.results import Cell
from kshim.matrix.verdicts import Run

TIMEOUT = 300.0


class Unavailable(Exception):
    """The stack cannot exist on this machine, for the reason given."""


@dataclass(frozen=True)
class Environment:
    """A Python that has a host, and the variables that choose its driver."""

    id: str
    host: str
    python: str = sys.executable
    env: Mapping[str, str] = field(default_factory=dict)

    def worker(self, timeout: float, **variables: str) -> Worker:
        tables = os.pathsep.join(settings.current().compat)  # workers start in a folder of their own
        inherited = {name: value for name, value in os.environ.items() if name != "KSHIM_DUMP"}
        return Worker(self.python, {**inherited, "KSHIM_COMPAT": tables, **self.env, **variables}, timeout)


def describe(where: Environment) -> tuple[Stack, list[dict[str, str]]]:
    """What the environment really loads, and the variables that choose each of its devices."""
    with closing(where.worker(TIMEOUT, KSHIM="0")) as worker:
        answer = worker.ask("describe", where.host)
    if "status" in answer:
        raise Unavailable(answer["shown"])
    return Stack(where.host, answer["versions"], answer["device"]), answer["devices"]


def is_gated(case: Case, stack: Stack) -> bool:
    return any(gate.affects(bug, stack)[0] for bug in case.bugs)


def unavailable(name: str, case: Case, reason: str) -> Cell:
    return Cell(name, case.name, verdicts.UNAVAILABLE, reason, tuple(bug.id for bug in case.bugs))


def run(
    where: Environment,
    stack: Stack,
    cases: Sequence[Case],
    timeout: float = TIMEOUT,
    earlier: Sequence[Cell] = (),
) -> Iterator[Cell]:
    """A cell for each case, as it ends. The unpatched and the patched run go side by side.

    A case that an `earlier` cell of this very stack shows as cured needs only the patched run.
    """
    cured = {(cell.case, cell.source): cell for cell in earlier if cell.verdict == verdicts.CURED}
    with closing(where.worker(timeout, KSHIM="0")) as plain:
        for enable, group in groupby(sorted(cases, key=_order), lambda case: case.enable):
            wanted = f"{where.env.get('KSHIM_ENABLE', os.environ.get('KSHIM_ENABLE', ''))},{enable}"
            with (
                ThreadPoolExecutor(1) as pool,
                closing(where.worker(timeout, KSHIM_ENABLE=wanted)) as shimmed,
            ):
                # The patched runs need not wait for the others, which may have to start again after a crash.
                asked = [(case, pool.submit(shimmed.ask, "compiled", str(case.path))) for case in group]
                try:
                    for case, patched in asked:
                        if (old := cured.get((case.name, case.digest))) and old.unpatched:
                            want, unpatched = {"shown": old.want}, asdict(old.unpatched)
                        else:
                            want, unpatched = (
                                plain.ask(job, str(case.path)) for job in ("reference", "compiled")
                            )
                        cell = _cell(where.id, stack, case, want, unpatched, patched.result())
                        yield replace(cell, rules=freshness.digest(case.host, cell), source=case.digest)
                finally:
                    pool.shutdown(wait=False, cancel_futures=True)


def _order(case: Case) -> tuple[bool, str]:
    return case.control, case.enable


def _noticed(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """What kshim has changed besides the values."""
    plain, patched = Observation(**before["seen"]), Observation(**after["seen"])
    # Both runs use the driver's cache, and only the first to build a program gets the compiler's log.
    patched.warnings = [each for each in patched.warnings if not each.startswith("CompilerWarning")]
    return [name for name in harm(plain, patched) if name != "values"]


def _cell(
    name: str, stack: Stack, case: Case, want: dict[str, Any], before: dict[str, Any], after: dict[str, Any]
) -> Cell:
    if "status" in want:
        return unavailable(name, case, f"the reference did not run: {want['shown']}")
    unpatched, patched = (Run(a["status"], a["shown"], a.get("bits", "")) for a in (before, after))
    if unpatched.status == patched.status == "right" and (noticed := _noticed(before, after)):
        patched = replace(patched, bits=f"{patched.bits}, with other {' and '.join(noticed)}")
    gated = is_gated(case, stack)
    verdict, reason = verdicts.judge(unpatched, patched, gated)
    return Cell(
        name,
        case.name,
        verdict,
        "; ".join(filter(None, [reason, *after.get("problems", ())])),
        tuple(bug.id for bug in case.bugs),
        gated,
        want["shown"],
        unpatched,
        patched,
        tuple(after.get("fired", ())),
        after.get("diff", ""),
    )
