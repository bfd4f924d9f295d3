"""`kshim rules`: every rule, and what the gate says of it on the installed hosts."""

import argparse
from importlib import import_module

from kshim import hooks
from kshim.cli import add_json, print_json
from kshim.cli.terminal import print_table
from kshim.core import journal
from kshim.core.gate import Decision
from kshim.core.hosts import HOSTS
from kshim.hooks import policy
from kshim.rules import catalog


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def decisions_here() -> list[Decision]:
    """The gate's decisions for every host that can be imported."""
    made = []
    for host in hooks.importable():
        try:
            import_module(HOSTS[host].module)
            stack = hooks.hook(host).stack()
        except Exception as error:
            journal.complain(f"{host} is installed but cannot be loaded: {error}")
        else:
            made += policy.decisions(stack)
    return made


def describe(decision: Decision) -> dict[str, object]:
    stack = decision.stack
    return {
        "host": stack.host,
        "versions": dict(stack.versions),
        "on": decision.on,
        "reason": decision.reason,
    }


def run(args: argparse.Namespace) -> int:
    here = decisions_here()
    rules = {rule: [d for d in here if d.rule == rule] for rule in catalog.ids()}
    if args.json:
        listed = [
            {
                "id": r,
                "summary": catalog.summary(r),
                "hosts": catalog.hosts(r),
                "gate": list(map(describe, made)),
            }
            for r, made in rules.items()
        ]
        print_json({"rules": listed})
    else:
        rows = [
            (rule, ", ".join(d.stack.host for d in made if d.on) or "-", catalog.summary(rule))
            for rule, made in rules.items()
        ]
        print_table(("rule", "on here for", "cure"), rows)
    return 0
