"""Read `pyproject.toml` and `pixi.toml`. Each extra, group or feature is an alternative to the base."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from kshim.check import conda_files, pip_files
from kshim.check.demands import Allowed, Demand, combined, version_range
from kshim.errors import KshimError


class NoDependencies(KshimError):
    """The file leaves the project's dependencies to some other file."""


def read(path: Path, document: Mapping[str, Any], packages: Collection[str]) -> Allowed:
    if path.name.lower() == "pixi.toml":
        document = {"tool": {"pixi": document}}
    file = _Project(path, document, packages)
    base = list(file.base())
    found = combined(base)
    for group in file.groups():
        named = {demand.name for demand in group}
        found += [pair for pair in combined([*base, *group]) if pair[0] in named]
    return list(dict.fromkeys(found))


class _Project:
    def __init__(self, path: Path, document: Mapping[str, Any], packages: Collection[str]) -> None:
        self.path, self.document, self.packages = path, document, packages

    def base(self) -> Iterator[Demand]:
        has_tool = self._table("tool", "poetry") or self._table("tool", "pixi")
        if not (has_tool or self._table("project") or self._table("dependency-groups")):
            raise NoDependencies(
                f"{self.path}: it has no [project] table; name the file with the dependencies"
            )
        if "dependencies" in self._get(list, "project", "dynamic") and not has_tool:
            yield from self._dynamic("tool", "setuptools", "dynamic", "dependencies")
        yield from self._requirements("project", "dependencies")
        yield from self._poetry("tool", "poetry", "dependencies")
        yield from self._pixi("tool", "pixi")
        for demand in self._requirements("tool", "uv", "constraint-dependencies"):
            yield demand._replace(condition=None)

    def groups(self) -> Iterator[list[Demand]]:
        for read, keys, inner in (
            (self._requirements, ("project", "optional-dependencies"), ()),
            (self._requirements, ("dependency-groups",), ()),
            (self._dynamic, ("tool", "setuptools", "dynamic", "optional-dependencies"), ()),
            (self._poetry, ("tool", "poetry", "group"), ("dependencies",)),
            (self._pixi, ("tool", "pixi", "feature"), ()),
        ):
            for name in self._table(*keys):
                yield list(read(*keys, name, *inner))
        yield list(self._requirements("tool", "uv", "dev-dependencies"))
        yield list(self._poetry("tool", "poetry", "dev-dependencies"))

    def _where(self, keys: tuple[str, ...]) -> str:
        return f"{self.path}: key {'.'.join(keys)!r}"

    def _get(self, kind: type, *keys: str) -> Any:
        value = (self._table(*keys[:-1]) if keys[1:] else self.document).get(keys[-1], kind())
        if not isinstance(value, kind):
            raise KshimError(f"{self._where(keys)}: must be a {'table' if kind is dict else 'list'}")
        return value

    def _table(self, *keys: str) -> Any:
        return self._get(dict, *keys)

    def _requirements(self, *keys: str) -> Iterator[Demand]:
        for text in self._get(list, *keys):
            if isinstance(text, dict) and "include-group" in text:
                continue  # that group is read as well
            try:
                Requirement(str(text))
            except InvalidRequirement as error:
                cause = str(error).splitlines()[0]
                raise KshimError(f"{self._where(keys)}: {text!r} is not a requirement: {cause}") from None
            yield from pip_files.demands(self.path, text, self.packages)

    def _dynamic(self, *keys: str) -> Iterator[Demand]:
        files = self._table(*keys).get("file")
        if not files:
            raise NoDependencies(f"{self.path}: its dependencies are dynamic; name the file that holds them")
        for name in [files] if isinstance(files, str) else files:
            other = self.path.parent / name
            yield from pip_files.demands(other, pip_files.decoded(other), self.packages)

    def _wanted(self, *keys: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """The entries of a table that maps a package to a range, a table with one, or a list of tables."""
        for key, value in self._table(*keys).items():
            if (name := canonicalize_name(key)) in self.packages:
                for entry in value if isinstance(value, list) else [value]:
                    yield (
                        self._where((*keys, key)),
                        name,
                        entry if isinstance(entry, dict) else {"version": entry},
                    )

    def _poetry(self, *keys: str) -> Iterator[Demand]:
        for where, name, entry in self._wanted(*keys):
            from poetry.core.constraints.version import parse_constraint

            text = str(entry.get("version") or pip_files.pinned_by(entry.get("tag", "")) or "*")
            try:
                ranges = parse_constraint(text).flatten()
            except ValueError:
                raise KshimError(f"{where}: {text!r} is not a version or a range of versions") from None
            for each in ranges:
                written = "" if each.is_any() else f"=={each}" if str(each)[0].isdigit() else str(each)
                condition = (
                    f"{entry}{each}" if ranges[1:] or {"python", "markers", "platform"} & {*entry} else ""
                )
                yield Demand(name, version_range(where, written), condition)

    def _pixi(self, *keys: str) -> Iterator[Demand]:
        for where, name, entry in self._wanted(*keys, "dependencies"):
            yield from conda_files.demands(where, f"{name} {entry.get('version', '')}", self.packages)
        for where, name, entry in self._wanted(*keys, "pypi-dependencies"):
            text = str(entry.get("version", ""))
            yield Demand(name, version_range(where, "" if text == "*" else text))
        for platform in self._table(*keys, "target"):
            for demand in self._pixi(*keys, "target", platform):
                yield demand._replace(condition=f"{platform}{demand.condition}")
