"""A parameter gets its own default, and not an equal one of another function.

Numba has one type for all defaults that compare equal, and takes the value from that type. So the first that
it meets of `(1, 2)`, `(1.0, 2.0)` and `(True, 2)`, or of 0.0 and -0.0, stands in for the others.

Before::

    def scaled(factors=(1.0, 2.0)): ...     # integers, if any function has had (1, 2)

After::

    def scaled(factors=(1.0, 2.0)): ...     # floats

To avoid it: Pass the argument.
"""

from math import copysign
from typing import Any

from kshim.core import journal
from kshim.ir.hints import Func, Type
from kshim.rules.wrapping import around

ID = "distinct-defaults"
GROUP = "miscompilation"
EARLY = "tuple or signed zero as default"


def _kinds(value: Any) -> Any:
    """What equal values can differ in."""
    if isinstance(value, tuple):
        return type(value), *map(_kinds, value)
    parts = (value.real, value.imag) if isinstance(value, float | complex) else ()
    return type(value), *(copysign(1, part) for part in parts)


def _equals(self: Type, other: Any, *, original: Func) -> bool:
    is_equal = original(self, other)
    if not is_equal or self is other or _kinds(self.value) == _kinds(other.value):
        return is_equal
    journal.fired(ID, f"{self.value!r} and {other.value!r}")
    return False


CURES = (around("numba.core.types.misc:Omitted.__eq__", _equals),)
