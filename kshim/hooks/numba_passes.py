"""Run a rule's step on Numba IR next to one of Numba's own passes.

Wrapping the pass reaches every pipeline that holds it: the default one, numba-dpex's and users' own.
"""

from collections.abc import Callable, Iterator
from typing import Any

from kshim.core import contract, journal, settings
from kshim.core.cures import Pass, Patch


def patch(rule: str, step: Pass) -> Patch:
    def wrap(original: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
        def run_pass(self: Any, state: Any) -> bool:
            changed = step.where == "before" and _run(rule, step, state)
            changed = original(self, state) or changed
            return (step.where == "after" and _run(rule, step, state)) or changed

        return run_pass

    return Patch(f"{step.anchor}.run_pass", ("self", "state"), wrap)


def _run(rule: str, step: Pass, state: Any) -> bool:
    def text() -> str:
        return str(state.func_ir.dump_to_string())

    def run() -> bool:
        before = text() if settings.current().dump else None
        # The list keeps the statements alive, so that no new one gets the `id` of an old one.
        earlier = list(_statements(state.func_ir.blocks))
        changed = bool(step.run(state))
        if changed:
            first, *others = _changed_places(earlier, state.func_ir.blocks) or [None]
            journal.fired(
                rule, before=before, after=text() if before else None, at=first, guarded=step.guards
            )
            for place in others:
                journal.fired(rule, at=place, guarded=step.guards)
        return changed

    return contract.run_step(rule, run, text)


def _changed_places(earlier: list[Any], blocks: Any) -> list[Any]:
    """Where the program's statements use what a step has added, or else where it has added something."""
    known = set(map(id, earlier))
    added = [statement for statement in _statements(blocks) if id(statement) not in known]
    made = {
        statement.target.name
        for statement in added
        if hasattr(statement, "target") and not statement.is_terminator
    }
    simple = (statement for statement in earlier if not hasattr(statement, "loop_body"))
    users = [statement for statement in simple if any(var.name in made for var in statement.list_vars())]
    return list({statement.loc.line: statement.loc for statement in users or added}.values())


def _statements(blocks: Any) -> Iterator[Any]:
    for block in blocks.values():
        for statement in block.body:
            yield statement
            if hasattr(statement, "loop_body"):
                yield from _statements({-1: statement.init_block, **statement.loop_body})
