"""Find the rules: kshim's own in the registry, other packages' through an entry point.

A built-in rule is imported only when it is due, since it imports its host.
"""

import ast
from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from kshim.core import documents, journal
from kshim.core.cures import Cure, Rule
from kshim.core.hosts import HOSTS
from kshim.core.settings import Selector, canonical
from kshim.errors import KshimError
from kshim.rules.registry import RULES

_FOLDER = documents.PACKAGE / "rules"


@cache
def plugins() -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for point in entry_points(group="kshim.rules"):
        try:
            rule = point.load()
            if not isinstance(rule, Rule):
                raise TypeError(f"it is a {type(rule).__name__}, not a kshim.Rule")
            if canonical(rule.id) in {*rules, *RULES}:
                raise ValueError(f"the id {rule.id!r} is taken")
        except Exception as error:
            journal.complain(f"the entry point {point.value} in 'kshim.rules' is ignored: {error}")
        else:
            rules[canonical(rule.id)] = rule
    return rules


def ids(host: str | None = None) -> list[str]:
    """Every rule, or those with a cure for one host or text form, by name."""
    wanted = {host, HOSTS[host].form} if host in HOSTS else {host}
    return sorted(rule_id for rule_id, parts in _parts().items() if host is None or wanted & set(parts))


def position(rule_id: str) -> int:
    """A rule's place in the order of action. Other packages' rules follow the registry's, by name."""
    return [*RULES, *sorted(plugins())].index(rule_id)


def patches(host: str) -> bool:
    """Whether any rule has cures for the host itself, and not only for its text form."""
    return any(host in keys for keys in _parts().values())


def _parts() -> dict[str, Collection[str]]:
    return {
        **{rule_id: entry.modules for rule_id, entry in RULES.items()},
        **{rule_id: rule.cures for rule_id, rule in plugins().items()},
    }


def matching(pattern: str) -> list[str]:
    """The rules that an id or glob names. If there is none, the error names the nearest."""
    selector = Selector(canonical(pattern))
    found = [rule_id for rule_id in ids() if selector.names(rule_id)]
    if not found:
        raise KshimError(documents.unknown("rule", selector.rule, ids()))
    return found


def hosts(rule_id: str) -> list[str]:
    return [host for host in HOSTS if rule_id in ids(host)]


def cures(rule_id: str, part: str) -> Sequence[Cure]:
    """A rule's cures for exactly this host or text form."""
    if rule_id in plugins():
        return plugins()[rule_id].cures.get(part, ())
    module = RULES[rule_id].modules.get(part)
    if module and RULES[rule_id].functions:
        switch, more = (
            import_module("kshim.rules.numba.support.overloads").switch(rule_id),
            RULES[rule_id].passes_in,
        )
        return (switch, *(import_module(f"kshim.rules.{more}").CURES if more else ()))
    return import_module(f"kshim.rules.{module}").CURES if module else ()


def doc(rule_id: str) -> str:
    """A rule's description. Its first line is the summary."""
    if rule_id in plugins():
        return plugins()[rule_id].doc.strip()
    entry = RULES[rule_id]
    return "\n\n".join(filter(None, [entry.summary, *map(_docstring, entry.described_in)]))


def _docstring(module: str) -> str:
    path = _FOLDER.joinpath(*module.split("."))
    source = next(file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file())
    return ast.get_docstring(ast.parse(source.read_bytes())) or ""


def summary(rule_id: str) -> str:
    return doc(rule_id).partition("\n")[0]


def advice(rule_id: str) -> str:
    """How a program avoids the rule's bug by itself."""
    return plugins()[rule_id].advice if rule_id in plugins() else str(_advice().get(rule_id, ""))


@cache
def _advice() -> dict[str, object]:
    return documents.read_toml(documents.COMPAT / "advice.toml")
