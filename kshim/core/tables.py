"""The compat tables: which stacks have which bug, and which rule cures it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from kshim.core import documents
from kshim.core.hosts import HOSTS
from kshim.core.settings import canonical
from kshim.errors import KshimError

FORMAT = 1

_REQUIRED = {"id": str, "summary": str, "host": str, "rule": str}
_OPTIONAL = {
    "evidence": str,
    "upstream": list[str],
    "cases": list[str],
    "note": str,
    "default": bool,
    "kernels": list[str],
    "versions": dict[str, str],
    "device": dict[str, str],
    "mentions": list[str],
}
_EVIDENCE = ("seen", "seen-in-output", "reported")


@dataclass(frozen=True)
class Bug:
    """One entry. It applies where every range in `versions` and every glob in `device` matches."""

    id: str
    summary: str
    host: str
    rule: str
    evidence: str = "reported"
    upstream: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    note: str = ""
    default: bool = True
    kernels: tuple[str, ...] = ()
    versions: Mapping[str, SpecifierSet] = field(default_factory=dict)
    device: Mapping[str, str] = field(default_factory=dict)
    mentions: tuple[str, ...] = ()


def files(path: Path) -> list[Path]:
    """The tables that one entry of a search path stands for."""
    return sorted(p for p in path.iterdir() if p.suffix.lower() == ".toml") if path.is_dir() else [path]


def load(path: Path, rules: Collection[str]) -> list[Bug]:
    """Read one table whole, or raise an error that names the file, the key and the cause."""
    table = documents.read_toml(path)
    documents.check_format(path, table, FORMAT)
    documents.check_keys(str(path), table, {"format": int}, {"bug": list[dict]})
    bugs: dict[str, Bug] = {}
    for number, entry in enumerate(table.get("bug", []), 1):
        where = f"{path}: bug {entry.get('id', number)!r}"
        bug = _bug(where, entry, rules)
        if bugs.setdefault(bug.id, bug) is not bug:
            raise KshimError(f"{where}: key 'id': used twice in this file")
    return list(bugs.values())


def _bug(where: str, entry: dict[str, Any], rules: Collection[str]) -> Bug:
    documents.check_keys(where, entry, _REQUIRED, _OPTIONAL)
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in entry.items()}
    for key, known in (("host", HOSTS), ("rule", rules), ("evidence", _EVIDENCE)):
        if key in fields:
            fields[key] = canonical(fields[key])
            if fields[key] not in known:
                raise KshimError(f"{where}: key {key!r}: {documents.unknown(key, fields[key], known)}")
    fields["device"] = {canonical(key): glob for key, glob in entry.get("device", {}).items()}
    fields["versions"] = {}
    for component, text in entry.get("versions", {}).items():
        try:
            fields["versions"][canonical(component)] = SpecifierSet("" if text.strip() == "*" else text)
        except InvalidSpecifier:
            raise KshimError(
                f"{where}: key 'versions.{component}': {text!r} is not a version range such as '>=0.59,<0.61'"
            ) from None
    return Bug(**fields)


def entry(bug: Bug) -> dict[str, Any]:
    """A bug as it would stand in a table."""
    plain = {key: list(value) if isinstance(value, tuple) else value for key, value in vars(bug).items()}
    plain["versions"] = {component: str(affected) or "*" for component, affected in bug.versions.items()}
    return {key: value for key, value in plain.items() if value or value is False}


def scope(bug: Bug) -> str:
    """Where a bug applies, in a few words."""
    ranges = [f"{component} {affected}".strip() for component, affected in bug.versions.items()]
    return ", ".join(ranges + [f"{key} {glob}" for key, glob in bug.device.items()]) or f"every {bug.host}"
