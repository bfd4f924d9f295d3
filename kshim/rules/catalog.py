"""Find the rules: kshim's own in the generated index, other packages' through an entry point.

A built-in rule is imported only when it is due, since it imports its host.
"""

import ast
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import NamedTuple

from kshim.core import documents, journal
from kshim.core.cures import GROUPS, Cure, Rule
from kshim.core.hosts import HOSTS
from kshim.core.settings import Selector, Settings, canonical
from kshim.errors import KshimError

FOLDER = documents.PACKAGE / "rules"
INDEX = FOLDER / "index.json"
_ADVICE = "\n\nTo avoid it: "


class Entry(NamedTuple):
    """What `python -m tools.generate` reads from a rule's module. Modules are named from `kshim.rules`."""

    group: str
    homes: Sequence[str]
    """The module that describes the rule. An id that serves several hosts has one for each."""
    modules: Mapping[str, str]
    """Where its cures are, for each host or text form."""
    functions: Sequence[str] = ()
    """The names of the library functions whose compilation loads it."""
    early: str = ""
    """For a rule that must act even if all code comes from the cache: the event that loads it."""
    by_design: bool = False
    """Whether the host's manual describes the behaviour that it changes."""
    cured_by_a_copy: bool = False
    """Whether a program avoids the bug by copying an operand."""
    by_release: bool = False
    """Whether Numba's release alone decides the bug, and not threads, LLVM, files or Python's bytecode."""
    moves_barriers: bool = False
    """Whether it changes where a work-group waits on PoCL. One work-item alone needs no such rule."""


RULES = {rule: Entry(**entry) for rule, entry in json.loads(INDEX.read_bytes()).items()}
"""In the order in which they act."""
plugin_problems: list[str] = []


@cache
def plugins() -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for point in entry_points(group="kshim.rules"):
        try:
            rule = point.load()
            if not isinstance(rule, Rule):
                raise TypeError(f"it is a {type(rule).__name__}, not a kshim.Rule")
            if canonical(rule.id) in {*rules, *RULES, *GROUPS}:
                raise ValueError(f"the id {rule.id!r} is taken")
            if rule.group not in GROUPS:
                raise ValueError(documents.unknown("group", rule.group, GROUPS))
        except Exception as error:
            plugin_problems.append(f"the entry point {point.value} in 'kshim.rules' is ignored: {error}")
            journal.complain(plugin_problems[-1])
        else:
            rules[canonical(rule.id)] = rule
    return rules


def ids(host: str | None = None) -> list[str]:
    """Every rule, or those with a cure for one host or text form, by name."""
    wanted = {host, *HOSTS[host].forms} if host in HOSTS else {host}
    return sorted(rule_id for rule_id, parts in _parts().items() if host is None or wanted & set(parts))


def position(rule_id: str) -> int:
    """A rule's place in the order of action. Other packages' rules follow kshim's own, by name."""
    return [*RULES, *sorted(plugins())].index(rule_id)


def patches(host: str) -> bool:
    """Whether any rule has cures for the host itself, and not only for its text form."""
    return any(host in keys for keys in _parts().values())


def _parts() -> dict[str, Collection[str]]:
    return {
        **{rule_id: entry.modules for rule_id, entry in RULES.items()},
        **{rule_id: rule.cures for rule_id, rule in plugins().items()},
    }


def group(rule_id: str) -> str:
    return RULES[rule_id].group if rule_id in RULES else plugins()[rule_id].group


def named_by(selector: Selector) -> list[str]:
    return [rule for rule in ids() if selector.names(rule) or selector.rule == group(rule)]


def matching(pattern: str) -> list[str]:
    """The rules that an id, a glob or a group stands for. If there is none, the error names the nearest."""
    if not (found := named_by(Selector(canonical(pattern)))):
        raise KshimError(unknown(canonical(pattern)))
    return found


def unknown(name: str) -> str:
    return documents.unknown("rule", name, [*ids(), *GROUPS])


@cache
def without_groups(settings: Settings) -> Settings:
    """The same settings, with each group's name replaced by the ids of its rules."""

    def spelled_out(selectors: Sequence[Selector]) -> tuple[Selector, ...]:
        rules = ((each, named_by(each) if each.rule in GROUPS else [each.rule]) for each in selectors)
        return tuple(replace(each, rule=rule) for each, named in rules for rule in named)

    enable, disable, only = map(spelled_out, (settings.enable, settings.disable, settings.only))
    return replace(settings, enable=enable, disable=disable, only=only)


def hosts(rule_id: str) -> list[str]:
    return [host for host in HOSTS if rule_id in ids(host)]


def cures(rule_id: str, part: str) -> Sequence[Cure]:
    """A rule's cures for exactly this host or text form."""
    if rule_id in plugins():
        return plugins()[rule_id].cures.get(part, ())
    module = RULES[rule_id].modules.get(part)
    found = import_module(f"kshim.rules.{module}").CURES if module else ()
    return found[part] if isinstance(found, dict) else found


def doc(rule_id: str) -> str:
    """A rule's description. Its first line is the summary."""
    if rule_id in plugins():
        return plugins()[rule_id].doc.strip()
    return "\n\n".join(described(home)[0] for home in RULES[rule_id].homes)


def summary(rule_id: str, host: str = "") -> str:
    """Where one id serves several hosts, each has its own."""
    entry = RULES.get(rule_id)
    home = entry.modules.get(host) if entry else None
    return (described(home)[0] if entry and home in entry.homes else doc(rule_id)).partition("\n")[0]


def advice(rule_id: str) -> str:
    """How a program avoids the rule's bug by itself."""
    return plugins()[rule_id].advice if rule_id in plugins() else described(RULES[rule_id].homes[0])[1]


@cache
def described(home: str) -> tuple[str, str]:
    """A module's docstring, and apart from it its last paragraph, the advice. The module is not imported."""
    path = FOLDER.joinpath(*home.split("."))
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    text, _, last = (ast.get_docstring(ast.parse(source.read_bytes())) or "").partition(_ADVICE)
    return text, " ".join(last.split())
