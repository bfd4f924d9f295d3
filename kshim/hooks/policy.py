"""The tables and settings in force in this process, and the gate's decisions under them."""

from functools import cache
from pathlib import Path

from kshim.core import documents, gate, journal, settings, tables
from kshim.core.stack import Stack
from kshim.errors import KshimError
from kshim.rules import catalog


def bugs() -> list[tables.Bug]:
    """The built-in entries, then other packages' and the user's. A later entry replaces one of its id."""
    return _bugs(settings.current().compat)


@cache
def _bugs(search_path: tuple[str, ...]) -> list[tables.Bug]:
    offered = [path for rule in catalog.plugins().values() for path in rule.tables]
    rules, found = catalog.ids(), {bug.id: bug for bug in tables.built_in()}
    for entry in (*offered, *search_path):
        for path in tables.files(Path(entry)):
            try:
                found.update({bug.id: bug for bug in tables.load(path, rules)})
            except KshimError as error:
                journal.complain(f"{error} (this table is ignored)")
    return list(found.values())


def review_settings() -> None:
    """Complain of each variable, rule id and table that cannot be used."""
    now = settings.current()
    for problem in now.problems:
        journal.complain(problem)
    for name, selectors in (("ENABLE", now.enable), ("DISABLE", now.disable), ("ONLY", now.only)):
        for selector in selectors:
            if not any(selector.names(rule) for rule in catalog.ids()):
                journal.complain(f"KSHIM_{name}: {documents.unknown('rule', selector.rule, catalog.ids())}")
    bugs()


def decisions(stack: Stack) -> list[gate.Decision]:
    """A decision for each rule that has a cure for the stack's host."""
    return _decisions(stack, settings.current())


def decision(rule: str, stack: Stack) -> gate.Decision:
    return next(each for each in decisions(stack) if each.rule == rule)


def depends_on_device(rule: str, stack: Stack) -> bool:
    """Whether an entry for the rule names a device, or a component that only a device's stack has."""
    own = (bug for bug in bugs() if (bug.rule, bug.host) == (rule, stack.host))
    return any(bug.device or bug.versions.keys() - stack.versions.keys() for bug in own)


@cache
def _decisions(stack: Stack, now: settings.Settings) -> list[gate.Decision]:
    made = gate.decide(stack, catalog.ids(stack.host), bugs(), now)
    for decision in made:
        state = "on" if decision.on else "off"
        journal.logger().debug("%s is %s for %s: %s", decision.rule, state, stack.host, decision.reason)
    return made
