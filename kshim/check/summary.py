"""A few sentences for each host: its bugs, what an upgrade would do, and whether it was tested."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from kshim.check import ranges
from kshim.check.demands import Allowed
from kshim.check.findings import Finding, Untested, shown
from kshim.core import documents
from kshim.core.hosts import HOSTS


@dataclass(frozen=True)
class Summary:
    """`removed_by` gives, for each release, how many of the bugs are gone from that release on."""

    package: str
    allowed: str
    known: int
    possible: int
    rule_off: int
    rule_opt_in: int
    removed_by: dict[str, int]
    no_cure: list[str]
    tested: bool


def summaries(allowed: Allowed, found: Sequence[Finding], untested: Sequence[Untested]) -> Iterator[Summary]:
    names = {name for name, _ in allowed}
    hosts = {host.package for host in HOSTS.values()} - ({"llvmlite"} if "numba" in names else set())
    for package, versions in allowed:
        key = package, shown(versions)
        own = [finding for finding in found if (finding.package, finding.allowed) == key]
        if package in hosts:
            presence, cure = Counter(f.presence for f in own), Counter(f.cure for f in own)
            yield Summary(
                *key,
                known=presence["known"],
                possible=presence["possible"],
                rule_off=cure["off"] + cure["declined"],
                rule_opt_in=cure["opt-in"],
                removed_by=_removed_by(own),
                no_cure=list(_without_cure(package, versions)),
                tested=key not in [(each.package, each.allowed) for each in untested],
            )


def _removed_by(found: Sequence[Finding]) -> dict[str, int]:
    fixes = [[fix.split() for fix in f.fixed_in.split(" or ")] for f in found if f.fixed_in]
    releases = sorted({(name, Version(version)) for each in fixes for name, version in each})
    return {
        f"{name} {release}": sum(any(n == name and Version(v) <= release for n, v in each) for each in fixes)
        for name, release in releases
    }


def _without_cure(package: str, versions: SpecifierSet) -> Iterator[str]:
    """Upstream reports that no rule cures, but for those seen to be gone in every allowed version."""

    def releases(stacks: list[str]) -> list[Version]:
        return [Version(found[1]) for stack in stacks if (found := re.match(rf"{package} ([\d.]+)", stack))]

    oldest = min(ranges.samples(versions, ()))
    for report in documents.read_toml(documents.COMPAT / "reports.toml")["report"]:
        wrong = releases(report.get("wrong_on", []))
        if not wrong or report.get("reason") != "no cure yet":
            continue
        if not any(max(wrong) < release <= oldest for release in releases(report.get("not_on", []))):
            yield report["link"]


def _bugs(count: int, kind: str) -> str:
    return f"{count} {kind} bug{'' if count == 1 else 's'}"


def sentences(summary: Summary) -> Iterator[str]:
    total = summary.known + summary.possible
    counts = _bugs(summary.known, "known")
    if summary.possible:
        counts += f", and {summary.possible} more that the version, driver or device may have"
    yield f"{counts}."
    if total:
        cures = [f"kshim has a rule on for {total - summary.rule_off - summary.rule_opt_in} of them"]
        cures += [f"{summary.rule_opt_in} off until enabled"] * bool(summary.rule_opt_in)
        cures += [f"{summary.rule_off} turned off by a setting"] * bool(summary.rule_off)
        yield f"{'; '.join(cures)}."
        upgrades = ", ".join(f"{release} removes {count}" for release, count in summary.removed_by.items())
        yield f"Upgrading: {upgrades or 'no known release removes any'}."
    if summary.no_cure:
        yield f"No cure: {_bugs(len(summary.no_cure), 'other reported')}."
    yield (
        "Tested with kshim." if summary.tested else "Never tested with kshim: some or all of these versions."
    )
