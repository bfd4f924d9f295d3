"""A parameter gets its own default, and not an equal one of another function.

Numba has one type for all defaults that compare equal, and takes the value from that type. So the first that
it meets of `(1, 2)`, `(1.0, 2.0)` and `(True, 2)`, or of 0.0 and -0.0, stands in for the others.

Before::

    def scaled(factors=(1.0, 2.0)): ...     # integers, if any function has had (1, 2)

After::

    def scaled(factors=(1.0, 2.0)): ...     # floats
"""

from collections.abc import Callable
from typing import Any
from weakref import ref

from numba.core.types.abstract import _typecache

from kshim.core import journal
from kshim.core.cures import Patch


def _wrap(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def init(self: Any, value: Any) -> None:
        original(self, value)
        # The key stays Numba's unless it is taken, since a warm start looks for that in the cache.
        known = _typecache.get(ref(self)) if isinstance(value, tuple | float | complex) else None
        if known and (other := known()) and other.name != self.name:
            journal.fired("distinct-defaults", repr(value))
            self._value_key = self._value_key, self.name

    return init


CURES = (Patch("numba.core.types.misc:Omitted.__init__", ("self", "value"), _wrap),)
