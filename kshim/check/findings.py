"""What the tables and the recorded results say of the versions that an environment allows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from kshim.check import ranges
from kshim.check.demands import Allowed
from kshim.core import gate, settings, switch
from kshim.core.hosts import HOSTS
from kshim.core.stack import Stack
from kshim.core.tables import Bug
from kshim.errors import KshimError
from kshim.matrix.results import Results
from kshim.rules import catalog


@dataclass(frozen=True)
class Finding:
    """`presence` is `known` where every allowed version has the bug, and `possible` where some may.

    `cure` is `on`, `opt-in` (the bug's rule is off until enabled), `declined` (a setting names the group
    `conformance`) or `off` (another setting turned it off).
    """

    package: str
    allowed: str
    bug: str
    summary: str
    presence: str
    depends_on: str
    rule: str
    cure: str
    fixed_in: str | None


@dataclass(frozen=True)
class Untested:
    """The allowed versions include a minor release that no recorded stack had."""

    package: str
    allowed: str
    tested: Sequence[str]


def shown(allowed: SpecifierSet) -> str:
    return str(allowed).removeprefix("==") if ranges.pin(allowed) else str(allowed) or "any version"


def findings(allowed: Allowed, device: Mapping[str, str], bugs: Sequence[Bug]) -> Iterator[Finding]:
    for package, own in allowed:
        if not ranges.samples(own, ()):
            raise KshimError(f"no version of {package} meets all of {own}")
        for bug in bugs:
            if HOSTS[bug.host].package == package:
                yield from _finding(bug, {**dict(allowed), package: own}, device, bugs)


def _finding(
    bug: Bug, allowed: Mapping[str, SpecifierSet], device: Mapping[str, str], bugs: Sequence[Bug]
) -> Iterator[Finding]:
    # What the user did not state may be anything, the affected device included.
    unstated = [name for name in bug.versions if name not in allowed] + [
        k for k in bug.device if k not in device
    ]
    facts = {**{key: glob.replace("*", "") for key, glob in bug.device.items()}, **device}
    choices = [ranges.samples(allowed.get(name, SpecifierSet()), [its]) for name, its in bug.versions.items()]
    stacks = [
        Stack(bug.host, dict(zip(bug.versions, map(str, c), strict=True)), facts) for c in product(*choices)
    ]
    hit = [stack for stack in stacks if gate.affects(bug, stack)[0]]
    if not hit:
        return
    # A driver's version, given by the user, stands for the device that it drives.
    packages = {host.package for host in HOSTS.values()}
    if any(name in allowed and name not in packages for name in bug.versions):
        unstated = [name for name in unstated if name not in bug.device]
    package = HOSTS[bug.host].package
    if bug.evidence == "reported" and not bug.versions and not bug.device:
        unstated = ["a driver that the report does not name"]
    certain = len(hit) == len(stacks) and all(name in bug.versions for name in unstated)
    fixes = [
        f"{name} {version}" for name, its in bug.versions.items() if (version := ranges.first_fixed(its))
    ]
    yield Finding(
        package=package,
        allowed=shown(allowed[package]),
        bug=bug.id,
        summary=bug.summary,
        presence="known" if certain else "possible",
        depends_on="" if certain else ", ".join(unstated) or "the version",
        rule=bug.rule,
        cure=_cure(bug, hit[0], bugs),
        fixed_in=" or ".join(fixes) or None,
    )


def _cure(bug: Bug, stack: Stack, bugs: Sequence[Bug]) -> str:
    now = settings.current()
    (decision,) = gate.decide(stack, [bug.rule], bugs, catalog.without_groups(now))
    if decision.on and not switch.is_off():
        return "on"
    if not bug.default:
        return "opt-in"
    is_declined = catalog.group(bug.rule) == "conformance" and settings.Selector("conformance") in now.disable
    return "declined" if is_declined else "off"


def untested(allowed: Allowed, recorded: Results) -> Iterator[Untested]:
    ran = {cell.stack for cell in recorded.cells.values() if cell.unpatched}
    for package, own in allowed:
        seen = (gate.release(recorded.stacks[stack].versions.get(package)) for stack in ran)
        tested: list[Version] = sorted({version for version in seen if version})
        minors = [SpecifierSet(f"=={version.major}.{version.minor}.*") for version in tested]
        if not all(any(version in minor for minor in minors) for version in ranges.samples(own, minors)):
            yield Untested(package, shown(own), list(map(str, tested)))
