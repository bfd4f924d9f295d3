"""A comparison that a jitclass lacks calls the reflected method of the right operand.

Numba checks that the right operand has that method, but then evaluates `right > left`, whatever the operator.

Before::

    a <= b      # b.__gt__(a), where a has no __le__

After::

    a <= b      # b.__ge__(a)

To avoid it: Use only the comparisons that the class defines, or define them all.
"""

import operator
from collections.abc import Sequence
from copy import copy
from typing import Any

from numba.core import types

from kshim.core import journal
from kshim.ir.hints import Func, Type
from kshim.rules.wrapping import around

ID = "reflected-jitclass-comparisons"
GROUP = "conformance"

# Numba is right about `<`.
_REFLECTED = {
    operator.le: ("__ge__", lambda x, y: y >= x),
    operator.gt: ("__lt__", lambda x, y: y < x),
    operator.ge: ("__le__", lambda x, y: y <= x),
    operator.eq: ("__eq__", lambda x, y: y == x),
}
_compiled: dict[Any, dict[Any, Any]] = {reflected: {} for _, reflected in _REFLECTED.values()}
"""Apart from Numba's cache, which is thus as it was when the rule is off."""


def _reflection(template: Any, args: Sequence[Type]) -> Any:
    if getattr(template._overload_func, "__module__", None) != "numba.experimental.jitclass.overloads":
        return None
    compare = type(template).key
    if compare not in _REFLECTED or not all(isinstance(each, types.ClassInstanceType) for each in args):
        return None
    method, reflected = _REFLECTED[compare]
    is_needed = f"__{compare.__name__}__" not in args[0].jit_methods and method in args[-1].jit_methods
    return reflected if is_needed else None


# The library mechanism would first compile Numba's choice, which for `>` calls itself without end.
def _reflecting(self: Any, args: Sequence[Type], kws: Any, *, original: Func) -> object:
    if reflected := _reflection(self, args):
        journal.fired(ID, type(self).key.__name__)
        self = copy(self)
        self._overload_func, self._impl_cache = lambda x, y: reflected, _compiled[reflected]
    return original(self, args, kws)


CURES = (around("numba.core.typing.templates:_OverloadFunctionTemplate._get_impl", _reflecting),)
