"""A parameter gets its own default, and not an equal one of another function.

Numba has one type for all defaults that compare equal, and takes the value from that type. So the first that
it meets of `(1, 2)`, `(1.0, 2.0)` and `(True, 2)`, or of 0.0 and -0.0, stands in for the others.

Before::

    def scaled(factors=(1.0, 2.0)): ...     # integers, if any function has had (1, 2)

After::

    def scaled(factors=(1.0, 2.0)): ...     # floats
"""

from collections.abc import Callable
from math import copysign
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch


def _kinds(value: Any) -> Any:
    """What equal values can differ in."""
    if isinstance(value, tuple):
        return type(value).__name__, *map(_kinds, value)
    return type(value).__name__, isinstance(value, float | complex) and _has_negative_zero(value)


def _has_negative_zero(number: complex) -> bool:
    return any(part == 0 and copysign(1, part) < 0 for part in (number.real, number.imag))


def _wrap(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def init(self: Any, value: Any) -> None:
        original(self, value)
        # The key is part of a cache entry's, so it must not depend on which default came first.
        if (isinstance(value, tuple) and value) or (
            isinstance(value, float | complex) and _has_negative_zero(value)
        ):
            journal.fired("distinct-defaults", repr(value))
            self._value_key = self._value_key, _kinds(value)

    return init


CURES = (Patch("numba.core.types.misc:Omitted.__init__", ("self", "value"), _wrap),)
