"""Move numba-dpex arrays of any strides between compiled code and Python."""

from __future__ import annotations

from typing import Any

import dpctl.tensor
import dpnp
from numba.core import cgutils, types

from kshim.memory.generated import View, dense_strides
from kshim.memory.words import Word, address_of
from kshim.rules.numba.support.python_calls import call_python

_INTP = cgutils.intp_t


def view_of(builder: Any, array: Any) -> View:
    """By the strides that the array has at run time, since numba-dpex's types may name a wrong layout."""
    shape, strides = (
        [Word(builder, part) for part in cgutils.unpack_tuple(builder, axes)]
        for axes in (array.shape, array.strides)
    )
    return View(address_of(builder, array.data), shape, strides, Word(builder, array.itemsize))


def fortran_strides(builder: Any, array: Any) -> Any:
    view = view_of(builder, array)
    return cgutils.pack_array(builder, [step.value for step in dense_strides(view.shape, view.itemsize, "F")])


def box(python: Any, typ: Any, value: Any, env_manager: Any) -> Any:
    """A Python array for a value of any strides. It takes over one reference, as all boxing does.

    numba-dpex can only box an array that fills its memory forwards, so the span is boxed as a vector
    and the view is taken in Python.
    """
    context, builder = python.context, python.builder
    array = context.make_array(typ)(context, builder, value)
    low, high = (end.value for end in view_of(builder, array).extent)
    start = builder.ptrtoint(array.data, _INTP)
    empty = builder.icmp_signed("==", array.nitems, _INTP(0))

    span_type = typ.copy(ndim=1, layout="C")
    span = context.make_array(span_type)(context, builder)
    span.meminfo, span.itemsize, span.sycl_queue = array.meminfo, array.itemsize, array.sycl_queue
    span.data = builder.inttoptr(low, array.data.type)
    span.nitems = builder.select(empty, _INTP(0), builder.sdiv(builder.sub(high, low), array.itemsize))
    span.shape = cgutils.pack_array(builder, [span.nitems])
    span.strides = cgutils.pack_array(builder, [array.itemsize])

    parent = builder.select(cgutils.is_null(builder, array.parent), python.borrow_none(), array.parent)
    python.incref(parent)
    axes = types.UniTuple(types.intp, typ.ndim)
    objects = [
        python.from_native_value(axes, array.shape, env_manager),
        python.from_native_value(axes, array.strides, env_manager),
        python.long_from_ssize_t(builder.select(empty, _INTP(0), builder.sub(start, low))),
        parent,
        python.from_native_value(span_type, span._getvalue(), env_manager),
    ]
    return call_python(python, _view, objects)


def _view(shape: tuple[int, ...], strides: tuple[int, ...], offset: int, parent: Any, span: Any) -> Any:
    """The argument itself if that is what is being returned, or else a view into the span."""
    memory = dpnp.get_usm_ndarray(span)
    steps = tuple(stride // memory.itemsize for stride in strides)
    if parent is not None:
        given = dpnp.get_usm_ndarray(parent)
        alike = (given._pointer, given.shape, given.dtype) == (memory._pointer + offset, shape, memory.dtype)
        if alike and all(
            n == 1 or ours == theirs for n, ours, theirs in zip(shape, steps, given.strides, strict=True)
        ):
            return parent
    if not memory.size:
        return dpnp.empty(shape, dtype=memory.dtype, usm_type=memory.usm_type, sycl_queue=memory.sycl_queue)
    view = dpctl.tensor.usm_ndarray(
        shape, memory.dtype, strides=steps, buffer=memory, offset=offset // memory.itemsize
    )
    return dpnp.ndarray._create_from_usm_ndarray(view)
