"""An exception in a `@vectorize` or `@guvectorize` function reaches a compiled caller.

Called from the interpreter, such a function raises. Called from compiled code, Numba drops its status and
goes on with a result of zero.

Before::

    _, out[i] = kernel(v[i])

After::

    status, out[i] = kernel(v[i])
    if status.is_error: raise status

A function whose optimised code cannot raise is left alone.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.failures import can_raise


def _propagating(convention: Any) -> Any:
    def call_function(builder: Any, *args: Any, **kwargs: Any) -> Any:
        status, result = convention.call_function(builder, *args, **kwargs)
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return status, result

    changed = copy(convention)
    changed.call_function = call_function
    return changed


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def generate(self: Any, *args: Any) -> Any:
        if self.cres.objectmode or not can_raise(self.cres):
            return original(self, *args)
        kernel = copy(self)
        kernel.context = self.context.subtarget(call_conv=_propagating(self.context.call_conv))
        journal.fired("raise-from-ufuncs", self.cres.fndesc.qualname)
        return original(kernel, *args)

    return generate


CURES = (Patch("numba.np.npyimpl:_Kernel.generate", ("self",), _wrap),)
