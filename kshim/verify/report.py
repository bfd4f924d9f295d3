"""Sum up a watched run."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from kshim.core import documents
from kshim.verify import records
from kshim.verify.records import Record
from kshim.verify.triage import Finding, triage


@dataclass(frozen=True)
class Report:
    """A kernel counts as checked if any of its calls was. `unchecked` has each call that was not."""

    kernels: int
    checked: int
    findings: list[Finding]
    documented: list[Finding]
    unchecked: list[Record]


def build(folder: Path, output: Path) -> Report:
    """Triage each kernel's first difference, and move its reproducer to `output`."""
    kernels = records.by_kernel(folder)
    for calls in kernels:
        calls[:] = [_cured_or_unchecked(r) if r.status == "raised" else r for r in calls]
    differed = [next((r for r in calls if r.status == "differs"), None) for calls in kernels]
    triaged = [triage(record) for record in differed if record]
    return Report(
        kernels=len(kernels),
        checked=sum(any(r.status != "unchecked" for r in calls) for calls in kernels),
        findings=[_kept(finding, output) for finding in triaged if not finding.documented],
        documented=[replace(f, record=replace(f.record, reproducer="")) for f in triaged if f.documented],
        unchecked=[
            r for calls in kernels for r in {r.reason: r for r in calls if r.status == "unchecked"}.values()
        ],
    )


def _cured_or_unchecked(record: Record) -> Record:
    if triage(record).rules:
        return replace(record, status="differs", reason="")
    return replace(record, status="unchecked")


def _kept(finding: Finding, output: Path) -> Finding:
    """Only a finding that no rule cures leaves the user's data on disk."""
    script = ""
    if finding.record.reproducer and not finding.rules:
        home = Path(finding.record.reproducer).parent
        script = str(shutil.copytree(home, output / home.name) / "reproduce.py")
        if finding.table:
            documents.write_text(output / f"{home.name}.toml", finding.table)
    return replace(finding, record=replace(finding.record, reproducer=script))


def as_json(report: Report) -> dict[str, Any]:
    def flat(finding: Finding) -> dict[str, Any]:
        fields = asdict(finding)
        return {**fields.pop("record"), **fields}

    return {
        "kernels": report.kernels,
        "checked": report.checked,
        "findings": list(map(flat, report.findings)),
        "documented": list(map(flat, report.documented)),
        "unchecked": [
            {key: vars(r)[key] for key in ("kernel", "file", "line", "reason")} for r in report.unchecked
        ],
    }


def lines(report: Report) -> Iterator[str]:
    for finding in (*report.findings, *report.documented):
        record, label = finding.record, "DOCUMENTED" if finding.documented else "WRONG"
        yield f"{label}: {record.kernel} ({record.file}:{record.line})"
        yield from (f"  {argument}" for argument in record.arguments)
        yield f"  first difference at {record.where}: got {record.got}, want {record.want}"
        yield from (f"  {line}" for line in _advice(finding))
    for record in report.unchecked:
        yield f"not checked: {record.kernel} ({record.file}:{record.line}): {record.reason}"
    yield (
        f"kshim checked {report.checked} of {report.kernels} kernels: "
        f"{len(report.findings)} wrong, {len(report.documented)} with a documented difference from NumPy"
    )


def _advice(finding: Finding) -> Iterator[str]:
    if finding.documented:
        yield finding.documented
    if finding.rules:
        yield f"cured by {', '.join(finding.rules)}: KSHIM_ENABLE={','.join(finding.rules)}"
    elif not finding.documented:
        yield "no rule cures it" + (f"; {finding.note}" if finding.note else "")
    script = Path(finding.record.reproducer)
    if finding.fallback:
        yield f"{finding.fallback} works round it. Set KSHIM_COMPAT={script.parent}.toml, which holds:"
        yield from (f"    {line}" for line in finding.table.splitlines())
    if finding.record.reproducer:
        yield f"reproducer: {script} (its folder holds your program's data)"
