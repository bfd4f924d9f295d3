"""Sum up a watched run: what was wrong, what kshim cured, and what was not checked."""

import shutil
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from kshim.core import documents, journal, machine
from kshim.verify import records, reproducer, shrinking, wording
from kshim.verify.records import Record
from kshim.verify.replay import Server
from kshim.verify.triage import Finding, first_cured, triage

CONDITIONS = ("wrong", "cured", "unchecked")
SHRINK_SECONDS = 60.0
_AT_ONCE = 2
_WITHOUT = {
    "fallback-no-fusion": "with `parallel={'fusion': False}`",
    "fallback-not-parallel": "without `parallel=True`",
    "fallback-no-optimisation": "without optimisation and fast math",
}


@dataclass
class Report:
    """A kernel counts as checked if any of its calls was. `unchecked` has each reason for which one was not.

    `findings` were wrong in the run. `cured` were right, and are wrong without kshim. `harmless` counts the
    other kernels that a rule changed and that were checked.
    """

    kernels: int = 0
    checked: int = 0
    findings: list[Finding] = field(default_factory=list)
    documented: list[Finding] = field(default_factory=list)
    unchecked: list[Record] = field(default_factory=list)
    cured: list[Finding] = field(default_factory=list)
    harmless: int = 0
    calls: int = 0
    calls_checked: int = 0
    references: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(lines(self))

    def fails_on(self, conditions: Collection[str]) -> bool:
        met = {"wrong": self.findings, "cured": self.cured, "unchecked": self.unchecked or not self.checked}
        return any(met[condition] for condition in conditions)


def conditions(given: Iterable[str] | None) -> set[str]:
    """The words of `--fail-on`. A wrong result always fails."""
    return {"wrong", *documents.listed("condition for --fail-on", given or (), CONDITIONS)}


def build(
    folder: Path,
    output: Path,
    fired: Iterable[journal.Event] = (),
    progress: Callable[[str], None] = lambda line: None,
    shrink_seconds: float = SHRINK_SECONDS,
) -> Report:
    """`fired` are the events of the watched run. Reproducers of uncured findings go to `output`."""
    kernels, changed = records.by_kernel(folder), {e.kernel for e in fired if e.action == "fired"}
    local = threading.local()

    def examine(numbered: tuple[int, list[Record]]) -> Report:
        number, calls = numbered
        host = calls[0].host
        if host not in vars(local):
            vars(local)[host] = Server(host)
            servers.callback(vars(local)[host].close)

        def say(doing: str) -> None:
            progress(f"[{number}/{len(kernels)}] {calls[0].kernel}: {doing}")

        one = _of_kernel(calls, changed, vars(local)[host], say)
        one.findings = [_kept(f, output, vars(local)[host], shrink_seconds, say) for f in one.findings]
        return one

    with ThreadPoolExecutor(_AT_ONCE) as pool, ExitStack() as servers:
        parts = list(pool.map(examine, enumerate(kernels, 1)))
    whole = Report(
        **{key: sum((vars(p)[key] for p in parts), empty) for key, empty in vars(Report()).items()}
    )
    return replace(whole, references=sorted(set(whole.references)))


def _of_kernel(calls: list[Record], changed: set[str], server: Server, say: Callable[[str], None]) -> Report:
    one = Report(kernels=1, calls=sum(record.calls for record in calls))
    agreed = [record for record in calls if record.status == "agreed"]
    differing = [record for record in calls if record.status == "differs"]
    unchecked = [record for record in calls if record.status == "unchecked"]
    # A call that raised, or whose difference may be innocent, counts as wrong only if a rule makes it right.
    unsure = {record.reason: record for record in calls if record.status in ("raised", "doubted")}
    # A documented difference must not hide a real one in another call.
    for record in [*sorted(differing, key=lambda record: bool(record.reason))[:1], *unsure.values()]:
        if one.findings:
            break
        say("looking for a cure")
        finding = triage(record, server)
        if record.status != "differs" and (not finding.rules or finding.documented):
            unchecked.append(replace(record, status="unchecked"))
        elif finding.documented:
            one.documented.append(_without_script(finding))
        else:
            one.findings.append(replace(finding, record=replace(record, status="differs", reason="")))
    # A library function is compiled once for all its callers, so any event makes every kernel a suspect.
    if changed and agreed and not one.findings:
        say("repeating it without kshim")
        cured = first_cured(agreed, server)
        if cured and cured.rules:
            one.cured.append(_without_script(cured))
        elif cured or not any(record.reproducer for record in agreed):
            reason = cured.note if cured else "it could not be saved, and so not repeated without kshim"
            unchecked.append(replace(agreed[0], status="unchecked", reason=reason))
        else:
            one.harmless = int(bool(changed & {calls[0].kernel, *agreed[0].callees}))
    one.calls_checked = len(agreed) + max(len(differing), len(one.findings))
    one.checked = int(one.calls_checked > 0)
    one.references = [record.reference for record in (*agreed, *differing)]
    one.unchecked = list({record.reason: record for record in unchecked}.values())
    return one


def _without_script(finding: Finding) -> Finding:
    return replace(finding, record=replace(finding.record, reproducer=""))


def _kept(
    finding: Finding, output: Path, server: Server, seconds: float, say: Callable[[str], None]
) -> Finding:
    """Only a finding that no rule cures leaves the user's data on disk."""
    record = finding.record
    if finding.rules or not record.reproducer:
        return _without_script(finding)
    source = Path(record.reproducer).parent
    home = Path(
        shutil.copytree(source, output / source.name, ignore=shutil.ignore_patterns("search-path.txt"))
    )
    if finding.table:
        documents.write_text(output / f"{home.name}.toml", finding.table)
    say("shrinking its reproducer")
    small = shrinking.shrink(server, record.reproducer, seconds) if record.host == "numba" else None
    if small:
        documents.write_text(home / "minimal.py", small.text)
    shown = small.outcome if small else record
    text = reproducer.render(
        "bug-report.md.jinja",
        **{key: vars(shown)[key] for key in ("where", "got", "want")},
        kernel="A compiled function" if small else f"`{record.kernel}`",
        reference=record.reference,
        fallback=_WITHOUT.get(finding.fallback),
        program=small and small.text,
        fence="`" * (3 + (small.text.count("`") if small else 0)),
        has_own_data=small and small.has_own_data,
        versions=machine.facts() | machine.packages(),
    )
    documents.write_text(home / "report.md", text)
    record = replace(record, reproducer=str(home / "reproduce.py"))
    return replace(finding, record=record, report=str(home / "report.md"))


def as_json(report: Report) -> dict[str, Any]:
    def flat(finding: Finding) -> dict[str, Any]:
        fields = asdict(finding)
        del fields["edits"], fields["record"]["calls"]
        return {**fields.pop("record"), **fields}

    listed = {key: list(map(flat, vars(report)[key])) for key in ("findings", "documented", "cured")}
    unchecked = [
        {key: vars(r)[key] for key in ("kernel", "file", "line", "reason")} for r in report.unchecked
    ]
    return {**vars(report), **listed, "unchecked": unchecked}


def lines(report: Report) -> Iterator[str]:
    for label, findings in (
        ("WRONG", report.findings),
        ("CURED", report.cured),
        ("DOCUMENTED", report.documented),
    ):
        for finding in findings:
            yield from wording.lines(label, finding)
    for record in report.unchecked:
        yield f"not checked: {record.kernel} ({wording.shown(record.file)}:{record.line}): {record.reason}"
    if report.references:
        yield f"References: {'; '.join(report.references)}."
    if report.harmless:
        yield f"Rules changed {report.harmless} more kernels, and none of their checked results."
    yield (
        f"kshim checked {report.checked} of {report.kernels} kernels, "
        f"in {report.calls_checked} of {report.calls} calls: {len(report.findings)} wrong, "
        f"{len(report.cured)} cured, {len(report.documented)} with a documented difference from NumPy"
    )
    if not report.checked:
        cause = "no call could be" if report.kernels else "the program called no kernel that kshim watches"
        yield f"NOTHING WAS CHECKED: {cause}. This says nothing about its results."
