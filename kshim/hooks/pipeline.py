"""The one way through for kernel text: gate, rules, validate."""

from importlib import import_module

from kshim.core import journal
from kshim.core.cures import STAGES, Kernel, Rewrite
from kshim.core.gate import Decision
from kshim.core.hosts import HOSTS
from kshim.core.stack import Stack
from kshim.hooks import policy
from kshim.hooks.patching import guard
from kshim.rules import catalog

_VERIFIERS = {"llvm": "kshim.ir.llvm", "opencl-c": "kshim.ir.opencl"}


def due(stack: Stack) -> list[Decision]:
    """The rules that are on and rewrite this host's text. With none, a hook need not take the text."""
    form = HOSTS[stack.host].form
    found = [d for d in policy.decisions(stack) if d.on and d.rule in catalog.ids(form)]
    return sorted(found, key=lambda decision: catalog.position(decision.rule))


def rewrite(text: str, kernel: Kernel, stages: tuple[str, ...] = STAGES) -> str:
    """The text after every due rule. With no match, it is the very object that came in."""
    form = HOSTS[kernel.stack.host].form
    rules = [decision.rule for decision in due(kernel.stack) if decision.covers(kernel.name)]
    with journal.compiling(kernel.name):
        for stage in stages:
            for rule in rules:
                with guard(rule):
                    text = apply(rule, form, text, kernel, stage)
    return text


def apply(rule: str, form: str, text: str, kernel: Kernel, stage: str) -> str:
    """One rule's rewrites of one stage, past the gate. Raises if one fails or the result is invalid."""
    result = text
    for cure in catalog.cures(rule, form):
        if isinstance(cure, Rewrite) and cure.stage == stage:
            result = cure.apply(result, kernel)
    if result == text:
        return text
    import_module(_VERIFIERS[form]).verify(result, kernel.options)
    journal.fired(rule, kernel=kernel.name, before=text, after=result)
    return result
