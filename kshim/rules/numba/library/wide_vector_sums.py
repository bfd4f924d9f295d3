"""`v.sum(axis=0)` of booleans or small integers has the same wide type as `v.sum()`.

With an axis, Numba adds up a vector in the vector's own type. So the sum of booleans, and with it
`np.count_nonzero(v, axis=0)`, is True, and the sum of bytes wraps round.

Before::

    v.sum(axis=0, dtype=v.dtype)    # written as: v.sum(axis=0)

After::

    v.sum(axis=0, dtype=np.intp)

A call that names a type keeps it. Any other sum gets a wider type, even if it is small, so this rule is off
until enabled.

To avoid it: Leave out `axis` for a vector.
"""

from collections.abc import Callable
from typing import Any

from numba.core import types

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.hints import Func

ID = "wide-vector-sums"
GROUP = "opt-in"


def _wrap(original: Func) -> Callable[[Any, Any], Any]:
    def resolve_sum(self: Any, ary: Any) -> Any:
        method, item = original(self, ary), ary.dtype
        is_narrow = item == types.boolean or (isinstance(item, types.Integer) and item.bitwidth < 64)
        if ary.ndim != 1 or not is_narrow:
            return method
        base = method.template

        def generic(template: Any, args: Any, kws: Any) -> Any:
            found = base.generic(template, args, kws)
            names_a_type = any(isinstance(each, types.DTypeSpec) for each in (*args, *kws.values()))
            if found is None or names_a_type or found.return_type != item:
                return found
            journal.fired(ID)
            return found.replace(return_type=types.intp if getattr(item, "signed", True) else types.uintp)

        # Numba keeps one type for each key and implementation, so this must be told from its own.
        template = type(base.__name__, (base,), {"generic": generic, "_overload_func": _wrap})
        return types.BoundFunction(template, ary)

    return resolve_sum


CURES = (
    Patch("numba.core.typing.arraydecl:ArrayAttribute.resolve_sum", ("self", "ary"), _wrap, optional=True),
)
