"""What a file asks of a package, whatever the file's format. A pin is the range `==VERSION`."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from kshim.errors import KshimError

Allowed = list[tuple[str, SpecifierSet]]
"""Package and range. A package stands twice when the file holds alternatives, for other Pythons say."""


class Demand(NamedTuple):
    name: str
    versions: SpecifierSet
    condition: str | None = ""
    """When the package is installed. None for a constraint, which installs nothing."""


def version_range(where: str, text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        raise KshimError(f"{where}: {text!r} is not a version or a range of versions") from None


def mentions(text: str, packages: Collection[str]) -> bool:
    words = re.sub(r"[^a-z0-9]+", "-", text.lower())
    return any(f"-{package}-" in f"-{words}-" for package in packages)


def combined(demands: Iterable[Demand]) -> Allowed:
    """Demands on one package narrow each other, unless their conditions differ."""
    found = list(demands)
    result = []
    for name, condition in dict.fromkeys((n, c) for n, _, c in found if c is not None):
        if condition or not any(n == name and c for n, _, c in found):
            ranges = (str(r) for n, r, c in found if n == name and c in (condition, "", None))
            result.append((name, SpecifierSet(",".join(ranges))))
    return result
