"""`kshim check`: what the tables say of an environment, a requirements file or a lock file."""

import argparse
from dataclasses import asdict
from pathlib import Path

from packaging.specifiers import SpecifierSet

import kshim
from kshim.check import findings, ranges, sources
from kshim.cli import add_json, print_json
from kshim.cli.terminal import print_table, printable
from kshim.core import documents, gate, journal
from kshim.core.hosts import HOSTS
from kshim.core.settings import canonical
from kshim.errors import KshimError
from kshim.hooks import policy
from kshim.matrix import results

_CONDITIONS = {
    "uncured": "a known or possible bug whose rule a setting turned off",
    "known": "a bug that every allowed version has, cured or not",
    "possible": "a bug that some allowed version or device has",
    "fixed": "a known bug that an upgrade would remove",
    "untested": "a version that no recorded stack had",
    "unpinned": "a host whose version is a range",
    "never": "nothing",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="requirements.txt, uv.lock, pylock.toml or environment.yml",
    )
    add(
        "--driver",
        action="append",
        default=[],
        metavar="NAME=VERSION",
        help="such as igc=2.11.43 (repeatable)",
    )
    add(
        "--device",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="such as platform=clvk (repeatable)",
    )
    choices = "; ".join(f"{name}: {meaning}" for name, meaning in _CONDITIONS.items())
    add(
        "--fail-on", action="append", metavar="LIST", help=f"what gives status 1 (default uncured). {choices}"
    )
    add("--ignore", action="append", default=[], metavar="LIST", help="bug ids that never fail the build")
    add_json(parser)


def _listed(what: str, given: list[str], known: list[str]) -> set[str]:
    names = {canonical(name) for each in given for name in each.split(",") if name.strip()}
    for name in names.difference(known):
        raise KshimError(documents.unknown(what, name, known))
    return names


def _pairs(flag: str, given: list[str], known: set[str]) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, _, value = text.partition("=")
        if not value.strip("= "):
            raise KshimError(f"{flag} {text!r}: write a name, '=' and a value")
        _listed(f"name for {flag}", [name], sorted(known))
        pairs[canonical(name)] = value.strip("= ")
    return pairs


def run(args: argparse.Namespace) -> int:
    # A table that is ignored would make this check pass for the wrong reason.
    for event in journal.events():
        if event.action == "problem" and not event.rule:
            raise KshimError(event.detail)
    with kshim.configured(strict=True):
        bugs = policy.bugs()
    recorded = results.load(results.RECORDED)
    fail_on = _listed("condition for --fail-on", args.fail_on or ["uncured"], list(_CONDITIONS))
    ignored = _listed("bug", args.ignore, [canonical(bug.id) for bug in bugs])
    components = {name for bug in bugs for name in bug.versions}
    components |= {name for stack in recorded.stacks.values() for name in stack.versions}
    device = _pairs(
        "--device", args.device, {"platform", "vendor", "name", "type", *(k for b in bugs for k in b.device)}
    )

    packages = sorted(
        {*(host.package for host in HOSTS.values()), *(name for bug in bugs for name in bug.versions)}
    )
    allowed = [pair for path in args.files for pair in sources.read(path, packages)]
    allowed = list(dict.fromkeys(allowed if args.files else sources.installed(packages)))
    for name, text in _pairs("--driver", args.driver, components).items():
        if not gate.release(text):
            raise KshimError(f"--driver {name}: {text!r} is not a version")
        allowed = [pair for pair in allowed if pair[0] != name] + [(name, SpecifierSet(f"=={text}"))]

    found = list(findings.findings(allowed, device, bugs))
    # llvmlite comes with each Numba release, and is tested with it.
    untested = list(findings.untested([pair for pair in allowed if pair[0] != "llvmlite"], recorded))
    counted = [f for f in found if canonical(f.bug) not in ignored and f.cure != "opt-in"]
    met = {
        "uncured": any(f.cure == "off" for f in counted),
        "known": any(f.presence == "known" for f in counted),
        "possible": bool(counted),
        "fixed": any(f.presence == "known" and f.fixed_in for f in counted),
        "untested": bool(untested),
        "unpinned": any(not ranges.pin(versions) for _, versions in allowed),
    }
    failed = sorted(name for name in fail_on if met.get(name))
    read = [{"name": name, "allowed": findings.shown(versions)} for name, versions in allowed]
    if args.json:
        listed = {"bugs": list(map(asdict, found)), "untested": list(map(asdict, untested))}
        print_json({"packages": read, **listed, "failed_on": failed})
    else:
        _print(read, found, untested, failed)
    return int(bool(failed))


def _print(
    read: list[dict[str, str]],
    found: list[findings.Finding],
    untested: list[findings.Untested],
    failed: list[str],
) -> None:
    if not read:
        print("No host of kshim is named. One that another package brings in shows only in a lock file.")
        return
    print(printable("Read: " + "; ".join(f"{each['name']} {each['allowed']}" for each in read)), end="\n\n")
    rows = [
        (
            f"{f.package} {f.allowed}",
            f.bug,
            f.presence + (f" (depends on {f.depends_on})" if f.depends_on else ""),
            f"{f.rule} ({f.cure})",
            f.fixed_in or "none known",
        )
        for f in found
    ]
    if rows:
        print_table(("package", "bug", "presence", "rule", "first version without it"), rows)
    else:
        print("The tables list no bug for these versions.")
    for each in untested:
        tested = ", ".join(each.tested) or "none"
        print(printable(f"Never tested: some or all of {each.package} {each.allowed} (tested: {tested})"))
    for name in failed:
        print(f"Failed on {name}: {_CONDITIONS[name]}")
