"""The public functions that need more than one layer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from kshim import hooks
from kshim.core import settings
from kshim.core.gate import Decision
from kshim.core.stack import Stack
from kshim.hooks import policy


def decisions(stack: Stack | None = None) -> list[Decision]:
    """The gate's decisions, with reasons: for `stack`, or for every host that has been imported."""
    stacks = [stack] if stack else [hook.stack() for hook in hooks.active().values()]
    return [decision for each in stacks for decision in policy.decisions(each)]


@contextmanager
def configured(
    *,
    enable: str | Iterable[str] = (),
    disable: str | Iterable[str] = (),
    only: str | Iterable[str] = (),
    strict: bool | None = None,
) -> Iterator[None]:
    """Add to `KSHIM_ENABLE` and `KSHIM_DISABLE`, or replace `KSHIM_ONLY` and `KSHIM_STRICT`, for a block.

    This changes the whole process, and only what is compiled within the block.
    """
    outer = settings.current()
    inner = replace(
        outer,
        enable=outer.enable + settings.selectors(enable),
        disable=outer.disable + settings.selectors(disable),
        only=settings.selectors(only) or outer.only,
        strict=outer.strict if strict is None else strict,
    )
    try:
        settings.use(inner)
        policy.review_settings()
        hooks.refresh()
        yield
    finally:
        settings.use(outer)
        hooks.refresh()
