"""What kshim's own intrinsics do, so that the analyses need not assume the worst of them."""

from collections.abc import Callable
from typing import Literal, TypeVar

from kshim.ir.notes import Note

F = TypeVar("F")
Effect = Literal["none", "snapshot"]
"""Neither writes. A "snapshot" reads its first operand, and returns that or a copy of it."""

EFFECTS = Note[Effect]("effect")


def with_effect(effect: Effect) -> Callable[[F], F]:
    """A decorator to put above `@intrinsic`."""

    def declare(function: F) -> F:
        EFFECTS[function] = effect
        return function

    return declare
