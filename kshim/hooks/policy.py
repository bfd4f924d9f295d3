"""The tables and settings in force in this process, and the gate's decisions under them."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from kshim.core import gate, journal, settings, tables
from kshim.core.stack import Stack
from kshim.errors import KshimError
from kshim.rules import catalog


def bugs() -> list[tables.Bug]:
    """The built-in entries, then other packages' and the user's. A later entry replaces one of its id."""
    found, problems = _tables(settings.current().compat)
    for problem in problems:
        journal.complain(problem)
    return found


@cache
def _tables(search_path: tuple[str, ...]) -> tuple[list[tables.Bug], list[str]]:
    offered = [path for rule in catalog.plugins().values() for path in rule.tables]
    rules, found, problems = catalog.ids(), {bug.id: bug for bug in tables.built_in()}, []
    for entry in (*offered, *search_path):
        for path in tables.files(Path(entry)):
            try:
                found.update({bug.id: bug for bug in tables.load(path, rules)})
            except KshimError as error:
                problems.append(f"{error} (this table is ignored)")
    return list(found.values()), problems


def problems() -> Iterator[str]:
    """A message for each variable, rule id, table and entry point that cannot be used."""
    now = settings.current()
    yield from now.problems
    for name, selectors in (("ENABLE", now.enable), ("DISABLE", now.disable), ("ONLY", now.only)):
        yield from (f"KSHIM_{name}: {catalog.unknown(s.rule)}" for s in selectors if not catalog.named_by(s))
    yield from (*_tables(now.compat)[1], *catalog.plugin_problems)


def review_settings() -> None:
    for problem in problems():
        journal.complain(problem)


def decisions(stack: Stack) -> list[gate.Decision]:
    """A decision for each rule that has a cure for the stack's host."""
    return _decisions(stack, settings.current())


def decisions_on(rules: Collection[str], stack: Stack) -> list[gate.Decision]:
    """For a start from a warm cache, which needs a few rules and should not read every table."""
    now = settings.current()
    if now.compat or catalog.plugins():
        return [each for each in decisions(stack) if each.rule in rules]
    own = [bug for rule in rules for bug in tables.built_in(rule)]
    return gate.decide(stack, sorted(rules), own, catalog.without_groups(now))


def decision(rule: str, stack: Stack) -> gate.Decision:
    return next(each for each in decisions(stack) if each.rule == rule)


def depends_on_device(rule: str, stack: Stack, by_default: bool = False) -> bool:
    """Whether an entry for the rule names a device, or a component that only a device's stack has."""
    own = (bug for bug in bugs() if (bug.rule, bug.host) == (rule, stack.host))
    own = (bug for bug in own if bug.default or not by_default)
    return any(bug.device or bug.versions.keys() - stack.versions.keys() for bug in own)


@cache
def _decisions(stack: Stack, now: settings.Settings) -> list[gate.Decision]:
    made = gate.decide(stack, catalog.ids(stack.host), bugs(), catalog.without_groups(now))
    for decision in made:
        state = "on" if decision.on else "off"
        journal.logger().debug("%s is %s for %s: %s", decision.rule, state, stack.host, decision.reason)
    return made
