"""Find the rules: kshim's own by their file names, other packages' through an entry point.

A built-in rule is imported only when it is due, since it imports its host.
"""

import ast
import os
from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from kshim import documents, journal
from kshim.cures import Cure, Rule
from kshim.errors import KshimError
from kshim.settings import Selector, canonical
from kshim.stack import FORMS

_FOLDER = Path(__file__).parent / "rules"


@cache
def _built_in() -> dict[str, dict[str, str]]:
    """For each rule, the module that serves each host or form."""
    rules = {}
    for entry in os.scandir(_FOLDER):
        name = entry.name.removesuffix(".py")
        if name.startswith(("_", ".")):
            continue
        if entry.is_dir():
            parts = [p[:-3] for p in os.listdir(entry) if p.startswith("on_") and p.endswith(".py")]
            if parts:
                rules[canonical(name)] = {canonical(p[3:]): f"kshim.rules.{name}.{p}" for p in parts}
        elif entry.name.endswith(".py"):
            rules[canonical(name)] = {"numba": f"kshim.rules.{name}"}
    return rules


@cache
def plugins() -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for point in entry_points(group="kshim.rules"):
        try:
            rule = point.load()
            if not isinstance(rule, Rule):
                raise TypeError(f"it is a {type(rule).__name__}, not a kshim.Rule")
            if canonical(rule.id) in {*rules, *_built_in()}:
                raise ValueError(f"the id {rule.id!r} is taken")
        except Exception as error:
            journal.complain(f"the entry point {point.value} in 'kshim.rules' is ignored: {error}")
        else:
            rules[canonical(rule.id)] = rule
    return rules


def ids(host: str | None = None) -> list[str]:
    """Every rule, or those with a cure for one host or text form."""
    return sorted(
        r for r, keys in _parts().items() if host is None or host in keys or FORMS.get(host) in keys
    )


def patches(host: str) -> bool:
    """Whether any rule has cures for the host itself, and not only for its text form."""
    return any(host in keys for keys in _parts().values())


def _parts() -> dict[str, Collection[str]]:
    return {**_built_in(), **{rule_id: rule.cures for rule_id, rule in plugins().items()}}


def matching(pattern: str) -> list[str]:
    """The rules that an id or glob names. If there is none, the error names the nearest."""
    selector = Selector(canonical(pattern))
    found = [rule_id for rule_id in ids() if selector.names(rule_id)]
    if not found:
        raise KshimError(documents.unknown("rule", selector.rule, ids()))
    return found


def hosts(rule_id: str) -> list[str]:
    return [host for host in FORMS if rule_id in ids(host)]


def cures(rule_id: str, part: str) -> Sequence[Cure]:
    """A rule's cures for exactly this host or text form."""
    if rule_id in plugins():
        return plugins()[rule_id].cures.get(part, ())
    module = _built_in()[rule_id].get(part)
    return import_module(module).CURES if module else ()


def doc(rule_id: str) -> str:
    """A rule's description. Its first line is the summary."""
    if rule_id in plugins():
        return plugins()[rule_id].doc.strip()
    path = _FOLDER / rule_id.replace("-", "_")
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.get_docstring(ast.parse(source.read_bytes())) or ""


def summary(rule_id: str) -> str:
    return doc(rule_id).partition("\n")[0]
