"""On PyOpenCL, an operand is copied on the device before a kernel overwrites it.

Trigger: an input of an in-place operator, an assignment, a function with ``out=`` or an
``ElementwiseKernel`` shares memory with the output, other than element for element.

Before::

    a[1:] += a[:-1]

After::

    a[1:] += a[:-1].copy()

That is NumPy's result. Operands that share no element are not copied, nor are two shapes of one block.

To avoid it: Copy the source first, as in `a[1:] += a[:-1].copy()`.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.hints import Array, Func, Launcher
from kshim.rules.pyopencl.support import memory
from kshim.rules.wrapping import around

ID = "copy-overlapping-operands"
GROUP = "miscompilation"
CURED_BY_A_COPY = True

# The launchers whose output a program can choose. Their parameter names vary between releases.
_LAUNCHERS = (
    *("Array._axpbyz", "Array._elwise_multiply", "Array._div", "Array._array_binop", "Array._copy"),
    *("_if_positive", "_minimum_maximum_backend"),
)


def _apart(
    value: Any, targets: Sequence[Any], name: str, keywords: dict[str, Any], *, in_step: bool = True
) -> Any:
    """The value, or a copy of it if it clashes with a target. PyOpenCL itself refuses a stepped view."""
    if not isinstance(value, memory.array_class()) or not value.flags.forc:
        return value
    if not any(memory.clash(value, target, in_step=in_step) for target in targets):
        return value
    queue = keywords.get("queue") or targets[0].queue or value.queue
    # A pool could hand the memory to another queue while it is still in use, so none is used.
    snapshot = memory.empty(value, "C" if value.flags.c_contiguous else "F", queue)
    earlier = [event for target in targets for event in target.events]
    memory.copy(snapshot, value, queue, [*(keywords.get("wait_for") or ()), *earlier])
    journal.fired(ID, "an operand that overlaps the output is copied on the device", kernel=name)
    return snapshot


def _launcher(name: str) -> Callable[[Func], Func]:
    """For a launcher that takes its output first and pairs elements by their flat index."""

    def wrap(original: Func) -> Func:
        array_class, origin = memory.array_class(), memory.origin

        def launch(out: Array, *args: Any, **kwargs: Any) -> Any:
            where = origin(out)[0]
            for arg in args:
                if arg is not out and isinstance(arg, array_class) and origin(arg)[0] == where:
                    return original(out, *(_apart(one, [out], name, kwargs) for one in args), **kwargs)
            return original(out, *args, **kwargs)

        return launch

    return wrap


def _with_out(name: str, *, in_step: bool = False) -> Patch:
    """For a function whose `out`, like its inputs, is an array or a list of them."""

    def wrap(original: Func) -> Func:
        signature = cache(lambda: inspect.signature(original))

        def call(*args: Any, **kwargs: Any) -> Any:
            position = list(signature().parameters).index("out")
            out = args[position] if position < len(args) else kwargs.get("out")
            if out is None:
                return original(*args, **kwargs)
            targets = out if isinstance(out, list | tuple) else [out]
            bound = signature().bind(*args, **kwargs)
            given = bound.arguments
            for key in given.keys() - {"out", "wait_for"}:
                is_list = isinstance(given[key], list | tuple)
                values = given[key] if is_list else [given[key]]
                apart = [_apart(one, targets, name.lstrip("_"), given, in_step=in_step) for one in values]
                if any(one is not old for one, old in zip(apart, values, strict=True)):
                    given[key] = apart if is_list else apart[0]
            return original(*bound.args, **bound.kwargs)

        return call

    return Patch(f"pyopencl.array:{name}", None, wrap)


def _user_kernel(self: Launcher, *args: Any, original: Func, **kwargs: Any) -> object:
    """Only arrays that the operation subscripts by `i` alone are known to be walked in step."""
    array_class = memory.array_class()
    arrays = {id(arg): arg for arg in args if isinstance(arg, array_class)}.values()
    if len({memory.origin(array)[0] for array in arrays}) == len(arrays):
        return original(self, *args, **kwargs)
    if not any(
        memory.clash(one, other, in_step=True) for one in arrays for other in arrays if one is not other
    ):
        return original(self, *args, **kwargs)

    from kshim.rules.pyopencl.support import subscripts

    is_ranged = kwargs.get("range") is not None or kwargs.get("slice") is not None
    parameters = self.get_kernel(is_ranged)[1][: len(args)]
    usage = subscripts.usage(self, "elementwise", parameters)
    if isinstance(usage, str):
        journal.note(ID, f"its operands overlap, and {usage}", self.name)
        return original(self, *args, **kwargs)
    named = {parameter.name: arg for parameter, arg in zip(parameters, args, strict=True)}
    targets = [named[name] for name in sorted(usage.written)]
    for name in sorted(usage.used - usage.written - usage.shifted - usage.free):
        named[name] = _apart(named[name], targets, self.name, kwargs)
    return original(self, *named.values(), **kwargs)


CURES = (
    *(Patch(f"pyopencl.array:{name}", None, _launcher(name.rpartition(".")[2][1:])) for name in _LAUNCHERS),
    *map(_with_out, ("take", "multi_take", "multi_put", "multi_take_put")),
    *(_with_out(name, in_step=True) for name in ("_logical_op", "logical_not")),
    around("pyopencl.elementwise:ElementwiseKernel.__call__", _user_kernel, ("self", "args")),
)
