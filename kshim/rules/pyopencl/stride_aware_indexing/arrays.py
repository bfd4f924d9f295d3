"""Wrappers for ``pyopencl.array`` and ``pyopencl.clmath``, whose kernels' meaning is known."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyopencl as cl

from kshim.core import journal
from kshim.ir.hints import Array, Func, Launcher, Queue
from kshim.rules.pyopencl.stride_aware_indexing import layout
from kshim.rules.pyopencl.stride_aware_indexing.layout import RULE, Staging
from kshim.rules.pyopencl.support import memory


def elementwise(name: str, outputs: int = 1) -> Callable[[Func], Func]:
    """For a launcher that takes its outputs first and pairs elements by their flat index."""

    def wrap(original: Func) -> Func:
        array_class = memory.array_class()

        def launch(*args: Any, **kwargs: Any) -> Any:
            for arg in args:
                if isinstance(arg, array_class) and not arg.flags.c_contiguous:
                    return launch_in_one_order(list(args), kwargs)
            return original(*args, **kwargs)

        def launch_in_one_order(args: list[Any], kwargs: dict[str, Any]) -> Any:
            places = [n for n, arg in enumerate(args) if isinstance(arg, array_class)]
            shape = args[0].shape
            orders = (layout.sole_order(args[n]) for n in places if args[n].shape == shape)
            order = next(filter(None, orders), None) or layout.nearest_order(args[0])
            staging = Staging(name, kwargs.get("queue") or args[0].queue, kwargs.get("wait_for"))
            # Inputs go first, so that an output which is also an input is packed with its values.
            for n in reversed(places):
                if args[n].shape == shape or not args[n].flags.forc:
                    args[n] = staging.operand(args[n], order, read=n >= outputs, written=n < outputs)
            return staging.finish(original(*args, **kwargs))

        return launch

    return wrap


def assignment(original: Func) -> Func:
    """`Array._copy`: without a conversion or shared memory, one strided copy is all it takes."""
    converting = elementwise("copy")(original)

    def _copy(dest: Array, src: Array, **kwargs: Any) -> Any:
        if dest.flags.c_contiguous and src.flags.c_contiguous:
            return original(dest, src, **kwargs)
        alike = (dest.shape, dest.dtype) == (src.shape, src.dtype)
        both_fortran = dest.flags.f_contiguous and src.flags.f_contiguous
        if both_fortran or not alike or memory.origin(dest)[0] == memory.origin(src)[0]:
            return converting(dest, src, **kwargs)
        journal.fired(RULE, "copied by strides on the device", kernel="copy")
        return memory.copy(dest, src, kwargs.get("queue") or dest.queue, kwargs.get("wait_for"))

    return _copy


def in_c_order(name: str, written: str = "", *, any_shared_order: bool = False) -> Callable[[Func], Func]:
    """For a function whose flat indices count in C order, as NumPy's do.

    `written` names the parameter that holds its outputs. With `any_shared_order` the indices only pair
    elements up, so operands of one shape take the order of the first, unless the output is a new one.
    """

    def wrap(original: Func) -> Func:
        array_class = memory.array_class()
        signature = cache(lambda: inspect.signature(original))

        def arrays_in(value: Any) -> list[Any]:
            items = value if isinstance(value, list | tuple) else (value,)
            return [item for item in items if isinstance(item, array_class)]

        def call(*args: Any, **kwargs: Any) -> Any:
            for value in (*args, *kwargs.values()) if kwargs else args:
                if isinstance(value, array_class):
                    if not value.flags.c_contiguous:
                        break
                elif isinstance(value, list | tuple) and not all(
                    a.flags.c_contiguous for a in arrays_in(value)
                ):
                    break
            else:
                return original(*args, **kwargs)

            bound = signature().bind(*args, **kwargs)
            given = bound.arguments
            arrays = [array for value in given.values() for array in arrays_in(value)]
            outputs = given.get(written)
            is_free = any_shared_order and (not written or outputs is not None)
            is_alike = all(array.shape == arrays[0].shape for array in arrays)
            order = layout.nearest_order(arrays[0]) if is_free and is_alike else "C"
            if all(layout.has_order(array, order) for array in arrays):
                return original(*args, **kwargs)
            queue = given.get("queue") or next((array.queue for array in arrays if array.queue), None)
            staging = Staging(name, queue, given.get("wait_for"))
            for key, value in given.items():
                if arrays_in(value):
                    packed = [staging.operand(a, order, written=key == written) for a in arrays_in(value)]
                    given[key] = packed[0] if isinstance(value, array_class) else packed
            result = original(*bound.args, **bound.kwargs)
            if outputs is None:
                return result
            # Not every function records its event on the output, so wait for the queue as it stands.
            staging.finish(cl.enqueue_marker(queue))
            return outputs

        return call

    return wrap


def unary_math(array: Array, queue: Queue | None = None, *, original: Func, name: str) -> object:
    """For `clmath` functions whose launcher is out of reach in a closure."""
    if not array.flags.forc:
        array = Staging(name, queue or array.queue).stand_in(array, layout.nearest_order(array))
    return original(array, queue)


def random_fill(
    self: Launcher,
    distribution: str,
    ary: Array,
    scale: Any,
    shift: Any,
    queue: Queue | None = None,
    *,
    original: Func,
) -> object:
    if layout.is_compact(ary) and not ary.offset:
        return original(self, distribution, ary, scale, shift, queue)
    staging = Staging("random fill", queue or ary.queue)
    packed = staging.stand_in(ary, layout.nearest_order(ary), read=False, written=True)
    return staging.finish(original(self, distribution, packed, scale, shift, queue))


def if_positive(
    criterion: Array,
    then_: Any,
    else_: Any,
    out: Array | None = None,
    queue: Queue | None = None,
    *,
    original: Func,
) -> object:
    """With two scalars to choose from, the result takes the criterion's strides."""
    if isinstance(criterion, memory.array_class()) and not criterion.flags.forc:
        staging = Staging("if_positive", queue or criterion.queue)
        criterion = staging.stand_in(criterion, layout.nearest_order(criterion))
    return original(criterion, then_, else_, out, queue)


def stack(arrays: Any, axis: int = 0, queue: Queue | None = None, *, original: Func) -> object:
    try:
        return original(arrays, axis, queue)
    except NotImplementedError:
        staging = Staging("stack", queue or next((a.queue for a in arrays if a.queue), None))
        return original([staging.operand(a, "C" if axis == 0 else "F") for a in arrays], axis, queue)


def dot(name: str, *, any_shared_order: bool) -> Callable[[Func], Func]:
    """Another order of the terms rounds otherwise. So PyOpenCL's own sum stays where it is as good."""

    def wrap(original: Func) -> Func:
        in_one_order = in_c_order(name, any_shared_order=any_shared_order)(original)
        signature = cache(lambda: inspect.signature(original))

        def call(*args: Any, **kwargs: Any) -> Any:
            with journal.listening(own_thread=True) as events:
                result = in_one_order(*args, **kwargs)
            if not events or result.dtype.kind not in "fc":
                return result
            given = signature().bind(*args, **kwargs).arguments
            if not (given["a"].flags.forc and given["b"].flags.forc):
                return result
            flat = {n: given[n].ravel(layout.nearest_order(given[n])).with_queue(result.queue) for n in "ab"}
            limits = np.finfo(result.dtype)
            sizes = {n: abs(array).astype(limits.dtype) for n, array in flat.items()}
            own, scale = original(**given | flat), original(**given | sizes | {"dtype": limits.dtype})
            is_as_good = abs(own - result) <= scale * (4 * limits.eps)
            return cl.array.if_positive(is_as_good, own, result, out=result)

        return call

    return wrap
