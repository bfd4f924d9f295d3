"""Run a rule's step on Numba IR next to one of Numba's own passes.

Wrapping the pass reaches every pipeline that holds it: the default one, numba-dpex's and users' own.
"""

from collections.abc import Callable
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
        changed = bool(step.run(state))
        if changed:
            journal.fired(rule, before=before, after=text() if before else None)
        return changed

    return contract.run_step(rule, run, text)
