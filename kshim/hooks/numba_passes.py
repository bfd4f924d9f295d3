"""Run a rule's step on Numba IR next to one of Numba's own passes.

Wrapping the pass reaches every pipeline that holds it: the default one, numba-dpex's and users' own.
"""

from collections.abc import Callable
from typing import Any

from numba.core.errors import NumbaError

from kshim.core import journal, settings
from kshim.core.cures import Pass, Patch
from kshim.core.gate import Decision
from kshim.errors import KshimError, KshimWarning


def patch(step: Pass, decision: Decision) -> Patch:
    def wrap(original: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
        def run_pass(self: Any, state: Any) -> bool:
            changed = step.where == "before" and _run(step, decision, state)
            changed = original(self, state) or changed
            return (step.where == "after" and _run(step, decision, state)) or changed

        return run_pass

    return Patch(f"{step.anchor}.run_pass", ("self", "state"), wrap)


def _run(step: Pass, decision: Decision, state: Any) -> bool:
    if decision.scoped and not decision.covers(journal.current_kernel()):
        return False
    func_ir = state.func_ir
    saved = [(label, block, list(block.body)) for label, block in func_ir.blocks.items()]
    before = func_ir.dump_to_string() if settings.current().dump else None
    try:
        changed = bool(step.run(state))
    except (KshimError, KshimWarning):
        raise
    except Exception as error:
        # A rule may refuse a program that it cannot cure, with an error that points at the user's line.
        if isinstance(error, NumbaError) and getattr(error, "kshim_refusal", False):
            raise
        for _, block, body in saved:
            block.body = body
        func_ir.blocks = {label: block for label, block, _ in saved}
        state.func_ir = func_ir
        journal.problem(decision.rule, f"{type(error).__name__}: {error}")
        return False
    if changed:
        after = state.func_ir.dump_to_string() if before else None
        journal.fired(decision.rule, before=before, after=after)
    return changed
