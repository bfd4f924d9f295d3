"""Read lock files, each of whose entries is one release that some platform installs."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from kshim.check import conda_files
from kshim.check.demands import Allowed, mentions, version_range
from kshim.errors import KshimError


def from_toml(path: Path, document: Mapping[str, Any], packages: Collection[str]) -> Allowed:
    """The files of uv, Poetry and PDM, and `pylock.toml`."""
    key, format_key = ("packages", "lock-version") if "lock-version" in document else ("package", "version")
    if str(document.get(format_key, 1)).partition(".")[0] != "1":
        raise KshimError(f"{path}: key {format_key!r}: kshim reads version 1, not {document[format_key]}")
    return _allowed(path, _releases(path, document, key, packages), packages)


def from_yaml(path: Path, document: Mapping[str, Any], packages: Collection[str]) -> Allowed:
    """The files of conda-lock and pixi."""
    key = "package" if "package" in document else "packages"
    return _allowed(path, _releases(path, document, key, packages), packages)


def from_pipenv(path: Path, document: Mapping[str, Any], packages: Collection[str]) -> Allowed:
    releases = []
    for category, entries in document.items():
        if category == "_meta":
            continue
        if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
            raise KshimError(f"{path}: key {category!r}: each package must be an object")
        releases += [(name, str(e.get("version", "")).lstrip("=").strip("*")) for name, e in entries.items()]
    return _allowed(path, releases, packages)


def _releases(
    path: Path, document: Mapping[str, Any], key: str, packages: Collection[str]
) -> Iterator[tuple[str, str]]:
    entries = document.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise KshimError(f"{path}: key {key!r}: each entry must be a table with a name")
    for entry in entries:
        if isinstance(entry.get("name"), str):
            yield entry["name"], str(entry.get("version") or "")
        elif release := conda_files.file_release(str(entry.get("conda", ""))):
            yield release
        elif (
            path.suffix.lower() == ".toml" or not entry or mentions(str(next(iter(entry.values()))), packages)
        ):
            raise KshimError(f"{path}: key {key!r}: each entry must be a table with a name")


def _allowed(path: Path, releases: Iterable[tuple[str, str]], packages: Collection[str]) -> Allowed:
    named = dict.fromkeys((canonicalize_name(name), version) for name, version in releases)
    return [
        (name, version_range(f"{path}: {name}", version and f"=={version}"))
        for name, version in named
        if name in packages
    ]
