"""Run the rules' steps on Numba IR next to one of Numba's own passes, all from one wrapper.

Wrapping the pass reaches every pipeline that holds it: the default one, numba-dpex's and users' own.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from numba.core import types
from numba.core.errors import TypingError
from numba.core.ir_utils import build_definitions

from kshim.core import contract, journal, settings
from kshim.core.cures import Pass

RunPass = Callable[[Any, Any], bool]


def with_steps(original: RunPass, steps: Sequence[tuple[str, Pass, contract.Condition | None]]) -> RunPass:
    """Each step comes with its rule, and with the test of a rule that is on for some kernels only."""

    def run_pass(self: Any, state: Any) -> bool:
        due = [
            (rule, step)
            for rule, step, applies in steps
            if not contract.is_left_out(rule) and (applies is None or applies((self, state), {}))
        ]
        changed = False
        for rule, step in due:
            changed |= step.where == "before" and _run(rule, step, state)
        declared = state.return_type
        changed |= bool(original(self, state))

        def infer_again() -> None:
            state.return_type = declared
            original(self, state)

        # New types may show a trigger to a step that has found none. Each step edits at most once.
        waiting = [(rule, step) for rule, step in due if step.retypes and contract.can_start_again()]
        while fired := next((each for each in waiting if _run(*each, state, infer_again)), None):
            waiting.remove(fired)
        for rule, step in due:
            changed |= step.where == "after" and not step.retypes and _run(rule, step, state)
        return changed

    return run_pass


def _run(rule: str, step: Pass, state: Any, infer_again: Callable[[], None] | None = None) -> bool:
    def text() -> str:
        return str(state.func_ir.dump_to_string())

    before = text() if settings.current().dump else None
    # The list keeps the statements alive, so that no new one gets the `id` of an old one.
    earlier = list(_statements(state.func_ir.blocks))
    if not contract.run_step(rule, lambda: bool(step.run(state)), text):
        return False
    first, *others = _changed_places(earlier, state.func_ir.blocks) or [None]
    if infer_again:
        _retype(rule, state, infer_again)
    journal.fired(rule, before=before, after=text() if before else None, at=first, guarded=step.guards)
    for place in others:
        journal.fired(rule, at=place, guarded=step.guards)
    return True


def _retype(rule: str, state: Any, infer_again: Callable[[], None]) -> None:
    def result_type() -> Any:
        return types.unliteral(getattr(state.return_type, "yield_type", state.return_type))

    earlier = result_type()
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)
    # The edit may call a function that was defined after this compilation began.
    state.typingctx.refresh()
    try:
        infer_again()
    except TypingError:
        contract.withdraw(rule, "it would no longer compile")
    if result_type() != earlier:
        contract.withdraw(rule, f"its result would no longer be of the type {earlier}")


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
