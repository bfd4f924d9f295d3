"""Read requirements as pip does."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pip_requirements_parser as pip
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from kshim.check.demands import Demand, mentions
from kshim.core import documents
from kshim.errors import KshimError

_ARCHIVE = re.compile(r"\.(zip|tgz|tbz|txz|tar(\.\w+)?|whl)$", re.IGNORECASE)
_BUILD_OPTION = re.compile(r"(?<=\s)(--config-settings|-C)[ =]+(\"[^\"]*\"|'[^']*'|\S+)")
"""An option of pip that is newer than the parser. It does not change which version is installed."""


def decoded(path: Path) -> str:
    """The file's text, in the encoding that pip would take it to have."""
    try:
        return str(pip.auto_decode(documents.read_bytes(path)))
    except (UnicodeError, LookupError) as error:
        raise KshimError(f"{path}: not a text file ({error})") from None


def demands(
    path: Path, text: str, packages: Collection[str], including: tuple[Path, ...] = ()
) -> Iterator[Demand]:
    """The demands in `text`, which stands in the file at `path`, and in the files that it includes."""
    including = (*including, path.resolve())
    for item in _parsed(text):
        where, line = f"{path}:{item.line_number}", item.line
        if isinstance(item, pip.InstallRequirement):
            yield from _demand(where, item, packages)
        elif isinstance(item, pip.OptionLine):
            for key in ("requirements", "constraints"):
                for name in item.options.get(key, ()):
                    for demand in _included(where, path, name, packages, including):
                        yield demand._replace(condition=None) if key == "constraints" else demand
        elif isinstance(item, pip.InvalidRequirementLine):
            is_foreign_option = line.startswith("--") and not line.startswith(("--ed", "--req", "--con"))
            if mentions(line, packages) or not is_foreign_option:
                cause = "a variable is not set" if "${" in line else item.error_message.splitlines()[0]
                raise KshimError(f"{where}: {line!r} is not a requirement: {cause}")


def _parsed(text: str) -> list[Any]:
    text = re.sub(r"\$\{([A-Z0-9_]+)\}", lambda found: os.environ.get(found[1]) or found[0], text)
    with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
        copy = Path(folder, "requirements.txt")  # the parser reads only files
        copy.write_text(_BUILD_OPTION.sub("", text), encoding="utf-8-sig")
        return list(pip.RequirementsFile.parse(str(copy)))


def _included(
    where: str, path: Path, name: str, packages: Collection[str], including: tuple[Path, ...]
) -> Iterator[Demand]:
    if re.match(r"https?://", name):
        raise KshimError(f"{where}: {name} may name a host, and kshim downloads nothing; save it as a file")
    other = path.parent / name.removeprefix("file://").removeprefix("file:")
    if other.resolve() in including:
        raise KshimError(f"{where}: {other} includes itself")
    yield from demands(other, decoded(other), packages, including)


def _demand(where: str, item: Any, packages: Collection[str]) -> Iterator[Demand]:
    name, versions = item.name, item.req.specifier if item.req else SpecifierSet()
    if item.link and not versions:
        named, version = _name_and_version(item.link.url)
        if not name and ("$" in named or (not named and mentions(item.link.url, packages))):
            raise KshimError(f"{where}: cannot tell which package {item.line!r} is; write NAME @ URL")
        name, versions = name or named, pinned_by(version)
    yield Demand(canonicalize_name(name or ""), SpecifierSet(str(versions)), str(item.marker or ""))


def pinned_by(label: str) -> SpecifierSet:
    """A tag such as `v0.60.0` is taken for that release. A branch or a commit may be any."""
    with suppress(InvalidVersion):
        if "." in label:
            return SpecifierSet(f"=={Version(label)}")
    return SpecifierSet()


def _name_and_version(link: str) -> tuple[str, str]:
    """What a path or a URL says of its package. The name is empty where it says nothing."""
    url = urlsplit(link.replace("\\", "/"))
    path = unquote(url.path).rstrip("/")
    if "+" in url.scheme or url.scheme == "git":
        repository, _, revision = path.rpartition("@") if "@" in path else (path, "", "")
        return repository.rstrip("/").rpartition("/")[2].removesuffix(".git"), revision.rpartition("/")[2]
    parts = _ARCHIVE.sub("", path).split("/")
    if release := re.fullmatch(r"([a-zA-Z].*?)-(v?\d+\.[^-]+)(-.*)?", parts[-1]):
        return release[1], release[2]
    # Code hosting sites serve OWNER/NAME/archive/REVISION.zip.
    folders = [part for part in parts[:-1] if part != "-"]
    for name, kind in zip(folders, folders[1:], strict=False):
        if url.netloc and kind in ("archive", "zipball", "tarball"):
            return name, parts[-1]
    return parts[-1] if _ARCHIVE.search(path) or not url.netloc else "", ""
