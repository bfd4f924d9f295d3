"""Read which versions of which packages a file allows. A pin is the range `==VERSION`."""

import re
from collections.abc import Collection, Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from kshim.core import documents
from kshim.errors import KshimError

Allowed = list[tuple[str, SpecifierSet]]
"""Package and range. A package stands twice when the file holds alternatives, for other Pythons say."""

_INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[\s=]*(.+)")
_CONDA = re.compile(r"(?:\S+::)?([\w.-]+)\s*(.*)")


def installed(packages: Collection[str]) -> Allowed:
    found = []
    for package in packages:
        try:
            found.append((package, _range(package, f"=={version(package)}")))
        except PackageNotFoundError:
            continue
    return found


def read(path: Path, packages: Collection[str]) -> Allowed:
    """What the file says of `packages`. Its kind goes by its name."""
    suffix = path.suffix.lower()
    if suffix in (".lock", ".toml"):
        found = _lock(path)
    elif suffix in (".yml", ".yaml"):
        found = _combined(_conda(path, packages))
    else:
        found = _combined(_requirements(path, documents.read_text(path), (path.resolve(),)))
    return [(name, allowed) for name, allowed in found if name in packages]


def _range(where: str, text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        raise KshimError(f"{where}: {text!r} is not a version or a range of versions") from None


def _lock(path: Path) -> Allowed:
    document = documents.read_toml(path)
    if "lock-version" in document:
        key, format_key = "packages", "lock-version"
    elif "package" in document or "requires-python" in document:
        key, format_key = "package", "version"
    else:
        raise KshimError(f"{path}: neither a uv.lock nor a pylock.toml")
    if str(document.get(format_key, 1)).partition(".")[0] != "1":
        raise KshimError(f"{path}: key {format_key!r}: kshim reads version 1, not {document[format_key]}")
    entries = document.get(key, [])
    if not isinstance(entries, list) or not all(
        isinstance(e, dict) and isinstance(e.get("name"), str) for e in entries
    ):
        raise KshimError(f"{path}: key {key!r}: each entry must be a table with a name")
    return [
        (
            canonicalize_name(e["name"]),
            _range(f"{path}: {e['name']}", f"=={e['version']}" if "version" in e else ""),
        )
        for e in entries
    ]


Line = tuple[str, SpecifierSet, str | None]
"""Package, range, and the condition under which it is installed. A mere constraint has None."""


def _combined(lines: Iterator[Line]) -> Allowed:
    """Lines for one package narrow each other, unless their conditions differ."""
    found = list(lines)
    result = []
    for name, condition in dict.fromkeys((n, c) for n, _, c in found if c is not None):
        if condition or not any(n == name and c for n, _, c in found):
            ranges = (str(r) for n, r, c in found if n == name and c in (condition, "", None))
            result.append((name, SpecifierSet(",".join(ranges))))
    return result


def _requirements(path: Path, text: str, parents: tuple[Path, ...]) -> Iterator[Line]:
    pending = ""
    for number, physical in enumerate([*text.splitlines(), ""], 1):
        pending += re.sub(r"(^|\s)#.*", "", physical).strip()
        if pending.endswith("\\"):
            pending = pending[:-1] + " "
            continue
        line, pending = re.split(r"\s--(?:hash|config-settings|global-option)", pending)[0].strip(), ""
        where = f"{path}:{number}"
        if include := _INCLUDE.fullmatch(line):
            other = path.parent / include[2].strip("'\"")
            if other.resolve() in parents:
                raise KshimError(f"{where}: {other} includes itself")
            for name, allowed, condition in _requirements(
                other, documents.read_text(other), (*parents, other.resolve())
            ):
                yield name, allowed, None if include[1] in ("-c", "--constraint") else condition
        elif line := re.sub(r"^(-e|--editable)[\s=]*|^-.*", "", line):
            yield from _requirement(where, line)


def _requirement(where: str, line: str) -> Iterator[Line]:
    if wheel := re.search(r"[^/\\\s]+\.whl\b", line):
        try:
            name, pinned, *_ = parse_wheel_filename(wheel[0])
        except InvalidWheelFilename as error:
            raise KshimError(f"{where}: {error}") from None
        yield name, SpecifierSet(f"=={pinned}"), ""
        return
    try:
        requirement = Requirement(line)
    except InvalidRequirement as error:
        if not re.match(r"[.~$]|\S*[/\\]", line):
            raise KshimError(
                f"{where}: {line!r} is not a requirement: {str(error).splitlines()[0]}"
            ) from None
        # A path or URL tells no version. Its last part is all there is to name the package.
        yield (
            canonicalize_name(re.split(r"[/\\=]", line.rstrip("/"))[-1].split(".git")[0]),
            SpecifierSet(),
            "",
        )
    else:
        yield canonicalize_name(requirement.name), requirement.specifier, str(requirement.marker or "")


def _conda(path: Path, packages: Collection[str]) -> Iterator[Line]:
    import yaml

    try:
        document = yaml.safe_load(documents.read_text(path))
    except yaml.YAMLError as error:
        raise KshimError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    items: Any = document.get("dependencies") if isinstance(document, dict) else None
    if not isinstance(items, list):
        raise KshimError(f"{path}: key 'dependencies': a conda environment file needs this list")
    for item in filter(None, items):
        if isinstance(item, dict) and isinstance(item.get("pip") or [], list) and set(item) == {"pip"}:
            yield from _requirements(path, "\n".join(map(str, item["pip"] or [])), (path.resolve(),))
        elif isinstance(item, str) and (parts := _CONDA.fullmatch(item.strip())):
            # Conda has versions that Python's tools refuse, such as 2024a, so only hosts' are read.
            if (name := canonicalize_name(parts[1])) in packages:
                for alternative in _conda_ranges(f"{path}: {item!r}", parts[2]):
                    yield name, alternative, str(alternative) if "|" in item else ""
        else:
            raise KshimError(f"{path}: key 'dependencies': {item!r} is not a package")


def _conda_ranges(where: str, text: str) -> Iterator[SpecifierSet]:
    """`=1.2` is any 1.2.x; a bare `1.2`, or one followed by a build, is exactly 1.2."""
    if text.startswith("["):
        bracketed = re.search(r"""version\s*=\s*("[^"]*"|'[^']*'|[^,\]]*)""", text)
        text = bracketed[1].strip("'\"") if bracketed else ""
    text, *build = re.split(r"(?<=[\w*])[=\s]+(?=[\w*])", re.sub(r"\s*([,|<>~!])\s*|(?<==)\s+", r"\1", text))
    for alternative in text.split("|"):
        terms = []
        for term in alternative.split(","):
            operator, number = re.split(r"(?<![\w.*])(?=[\w*])|$", term, maxsplit=1)
            wild, number = "*" in number, number.rstrip(".*")
            if operator in ("", "=", "==", "!="):
                fuzzy = wild or (operator == "=" and not build and number.count(".") < 2)
                operator, number = operator if operator == "!=" else "==", number and number + ".*" * fuzzy
            terms += [operator + number] if number else []
        yield _range(where, ",".join(terms))
