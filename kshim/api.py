"""The public functions that need more than one layer."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce

from kshim import hooks
from kshim.core import settings
from kshim.core.gate import Decision
from kshim.core.settings import Selector, Settings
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
    block = _Block(settings.selectors(enable), settings.selectors(disable), settings.selectors(only), strict)
    try:
        _change(lambda: _blocks.append(block))
        policy.review_settings()
        yield
    finally:
        _change(lambda: _blocks.remove(block))


@dataclass(frozen=True, eq=False)
class _Block:
    enable: tuple[Selector, ...]
    disable: tuple[Selector, ...]
    only: tuple[Selector, ...]
    strict: bool | None

    def within(self, outer: Settings) -> Settings:
        return replace(
            outer,
            enable=outer.enable + self.enable,
            disable=outer.disable + self.disable,
            only=self.only or outer.only,
            strict=outer.strict if self.strict is None else self.strict,
        )


_blocks: list[_Block] = []
"""The open blocks of all threads, which may end in any order."""
_outside_blocks = Settings()


def _change(edit_blocks: Callable[[], None]) -> None:
    def change() -> None:
        global _outside_blocks
        if not _blocks:
            _outside_blocks = settings.current()
        edit_blocks()
        settings.use(reduce(lambda outer, block: block.within(outer), _blocks, _outside_blocks))

    hooks.refresh(change)
