"""An exception in a `@vectorize` or `@guvectorize` function reaches a compiled caller.

Called from the interpreter, such a function raises. Called from compiled code, Numba drops its status and
goes on with a result of zero.

Before::

    _, out[i] = kernel(v[i])

After::

    status, out[i] = kernel(v[i])
    if status.is_error: raise status

A function whose optimised code cannot raise is left alone. A loop over one that can is no longer vectorised.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

from kshim.core import contract, journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.failures import can_raise


class _Propagating:
    """A target context whose calls pass their exceptions on."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self.call_conv = copy(context.call_conv)
        self.call_conv.call_function = self._call

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def _call(self, builder: Any, *args: Any, **kwargs: Any) -> Any:
        status, result = self._context.call_conv.call_function(builder, *args, **kwargs)
        with builder.if_then(status.is_error, likely=False):
            self.call_conv.return_status_propagate(builder, status)
        return status, result


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def generate(self: Any, *args: Any) -> Any:
        if self.cres.objectmode or not can_raise(self.cres):
            return original(self, *args)
        kernel = copy(self)
        kernel.context = _Propagating(self.context)
        journal.fired("raise-from-ufuncs", self.cres.fndesc.qualname)
        return original(kernel, *args)

    return generate


def _wrap_kernel_class(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """In Numba 0.59, the class of each ufunc has a `generate` of its own."""

    def make_dufunc_kernel(function: Any) -> Any:
        kernel = original(function)
        if "generate" in vars(kernel):
            kernel.generate = contract.wrapped("raise-from-ufuncs", _wrap, kernel.generate)
        return kernel

    return make_dufunc_kernel


CURES = (
    Patch("numba.np.npyimpl:_Kernel.generate", ("self",), _wrap, optional=True),
    Patch("numba.np.ufunc.dufunc:make_dufunc_kernel", ("_dufunc",), _wrap_kernel_class),
)
