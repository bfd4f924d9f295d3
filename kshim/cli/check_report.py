"""Print what `kshim check` has found, for a terminal or as Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kshim.check.findings import Finding, Untested
from kshim.check.summary import Summary, sentences
from kshim.cli.terminal import print_table, printable

_HEADER = ("package", "bug", "presence", "rule", "first version without it", "summary")


@dataclass(frozen=True)
class Report:
    """`failures` holds a sentence for each condition of `--fail-on` that is met."""

    packages: Sequence[dict[str, str]]
    hosts: Sequence[Summary]
    bugs: Sequence[Finding]
    untested: Sequence[Untested]
    has_kshim: bool
    failures: Sequence[str]


def _rows(report: Report) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [
        (
            f"{f.package} {f.allowed}",
            f.bug,
            f.presence + (f" (depends on {f.depends_on})" if f.depends_on else ""),
            f"{f.rule} ({f.cure})",
            f.fixed_in or "none known",
            f.summary,
        )
        for f in report.bugs
    ]
    for host in report.hosts:
        rows += [
            (f"{host.package} {host.allowed}", link, "reported", "none", "", "") for link in host.no_cure
        ]
    return rows


def _closing(report: Report, details: bool) -> Iterator[str]:
    if not report.hosts:
        yield "No host of kshim is named. One that another package brings in shows only in a lock file."
    for each in report.untested:
        tested = ", ".join(each.tested) or "none"
        yield f"Never tested: some or all of {each.package} {each.allowed} (tested: {tested})"
    if report.bugs:
        if not report.has_kshim:
            yield "This project does not depend on kshim, so none of these bugs is cured."
        yield "To learn whether your results change, run `kshim verify SCRIPT` or `pytest --kshim-verify`."
        if not details:
            yield "`--details` lists each bug."
    yield from report.failures


def print_text(report: Report, details: bool) -> None:
    for host in report.hosts:
        print(printable("\n  ".join([f"{host.package} {host.allowed}", *sentences(host)])), end="\n\n")
    if details and _rows(report):
        print_table(_HEADER, _rows(report))
        print()
    for line in _closing(report, details):
        print(printable(line))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$@!#]", r"\\\g<0>", printable(" ".join(text.split())))


def print_markdown(report: Report, details: bool) -> None:
    blocks = ["## kshim check"]
    for host in report.hosts:
        blocks += [f"### {_escaped(f'{host.package} {host.allowed}')}"]
        blocks += ["\n".join(f"- {_escaped(sentence)}" for sentence in sentences(host))]
    if details and _rows(report):
        rows = [_HEADER, ("---",) * len(_HEADER), *_rows(report)]
        blocks += ["\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in rows)]
    # Only kshim's own sentences have code spans, and those hold nothing that needs an escape.
    blocks += [
        line if line.startswith(("To learn", "`")) else _escaped(line) for line in _closing(report, details)
    ]
    print("\n\n".join(blocks))
