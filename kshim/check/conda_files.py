"""Read conda's package lists, environment files and match specifications."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from kshim.check import pip_files
from kshim.check.demands import Demand, version_range
from kshim.errors import KshimError

_SPEC = re.compile(r"(?:\S+::)?([\w.-]+)\s*(.*)")


def is_list(text: str) -> bool:
    """Whether `conda list` wrote the text, with `--explicit` or `--export`."""
    return bool(re.search(r"^\s*(@EXPLICIT|# platform: [\w-]+|[\w.-]+=[\w.+!]+=\w+)\s*$", text, re.MULTILINE))


def listed(path: Path, text: str, packages: Collection[str]) -> Iterator[Demand]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("# pip "):  # how conda-lock adds pip's packages to such a list
            yield from pip_files.demands(path, "\n" * (number - 1) + line.removeprefix("# pip "), packages)
        elif line and not line.startswith(("#", "@")):
            yield from demands(f"{path}:{number}", line.partition(" #")[0], packages)


def environment(path: Path, items: Any, packages: Collection[str]) -> Iterator[Demand]:
    if not isinstance(items, list):
        raise KshimError(f"{path}: key 'dependencies': a conda environment file needs this list")
    for item in filter(None, items):
        if isinstance(item, str):
            yield from demands(f"{path}: {item!r}", item, packages)
        elif isinstance(item, dict) and set(item) == {"pip"} and isinstance(item["pip"] or [], list):
            yield from pip_files.demands(path, "\n".join(map(str, item["pip"] or [])), packages)
        elif isinstance(item, dict) and all(str(key).startswith("sel(") for key in item):
            for selector, spec in item.items():
                for demand in demands(f"{path}: {item!r}", str(spec), packages):
                    yield demand._replace(condition=f"{selector}{demand.condition}")
        else:
            raise KshimError(f"{path}: key 'dependencies': {item!r} is not a package")


def file_release(url: str) -> tuple[str, str] | None:
    """The name and version in the address of a package, which ends in NAME-VERSION-BUILD.conda."""
    file = unquote(urlsplit(url.strip()).path).replace("\\", "/").rpartition("/")[2]
    found = re.fullmatch(r"(.+)-([^-]+)-[^-]+\.(conda|tar\.bz2)", file)
    return (found[1], found[2]) if found else None


def demands(where: str, spec: str, packages: Collection[str]) -> Iterator[Demand]:
    """Conda has versions that Python's tools refuse, such as 2024a, so only those of `packages` are read."""
    if release := file_release(spec):
        spec = "==".join(release)
    parts = _SPEC.fullmatch(spec.strip())
    if not parts or parts[2].startswith((":", "/")):
        raise KshimError(f"{where}: {spec!r} is not a conda package")
    if (name := canonicalize_name(parts[1])) in packages:
        for alternative in _ranges(where, parts[2]):
            yield Demand(name, alternative, str(alternative) if "|" in spec else "")


def _ranges(where: str, text: str) -> Iterator[SpecifierSet]:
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
        yield version_range(where, ",".join(terms))
