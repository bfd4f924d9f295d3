"""Move numba-dpex arrays of any strides between compiled code and Python."""

from typing import Any

import dpctl.tensor
import dpnp
from numba.core import cgutils, types
from numba.np.numpy_support import as_dtype

from kshim.ir.hints import Builder, PythonAPI, Struct, Type, Value
from kshim.memory.generated import View, dense_strides
from kshim.memory.words import Word, address_of
from kshim.rules.numba.support.python_calls import call_python

Axes = tuple[int, ...]

_INTP = cgutils.intp_t


def view_of(builder: Builder, array: Struct) -> View:
    """By the strides that the array has at run time, since numba-dpex's types may name a wrong layout."""
    shape, strides = (
        [Word(builder, part) for part in cgutils.unpack_tuple(builder, axes)]
        for axes in (array.shape, array.strides)
    )
    return View(address_of(builder, array.data), shape, strides, Word(builder, array.itemsize))


def fortran_strides(builder: Builder, array: Struct) -> Value:
    view = view_of(builder, array)
    return cgutils.pack_array(builder, [step.value for step in dense_strides(view.shape, view.itemsize, "F")])


def box(python: PythonAPI, typ: Type, value: Value, env_manager: Any) -> Value:
    """A Python array for a value of any strides. It takes over one reference, as all boxing does."""
    context, builder = python.context, python.builder
    array = context.make_array(typ)(context, builder, value)
    parent = builder.select(cgutils.is_null(builder, array.parent), python.borrow_none(), array.parent)
    python.incref(parent)
    dtype = python.unserialize(python.serialize_object(as_dtype(typ.dtype).str))
    address = python.long_from_ssize_t(builder.ptrtoint(array.data, _INTP))
    found = call_python(python, _if_whole, [parent, dtype, address, *_axes(python, array)])
    result = cgutils.alloca_once_value(builder, found)
    # numba-dpex never releases an array that it has boxed anew, so an argument must not go that way.
    with builder.if_else(builder.icmp_unsigned("==", found, python.borrow_none())) as (is_view, is_argument):
        with is_view:
            python.decref(found)
            builder.store(_box_view(python, typ, array, env_manager), result)
        with is_argument:
            context.nrt.decref(builder, typ, value)
    return builder.load(result)


def _axes(python: PythonAPI, array: Struct) -> list[Any]:
    axes = types.UniTuple(types.intp, array.shape.type.count)
    return [python.from_native_value(axes, one) for one in (array.shape, array.strides)]


def _box_view(python: PythonAPI, typ: Type, array: Struct, env_manager: Any) -> Any:
    """numba-dpex boxes only what fills its memory forwards, so the span is boxed and a view taken of it."""
    context, builder = python.context, python.builder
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
    objects = [
        *_axes(python, array),
        python.long_from_ssize_t(builder.select(empty, _INTP(0), builder.sub(start, low))),
        python.from_native_value(span_type, span._getvalue(), env_manager),
    ]
    return call_python(python, _view, objects)


def _if_whole(parent: Any, dtype: str, address: int, shape: Axes, strides: Axes) -> Any:
    """The argument that an array was taken from, if it is that very array; else None."""
    given = None if parent is None else dpnp.get_usm_ndarray(parent)
    if given is None or (given._pointer, given.shape, given.dtype.str) != (address, shape, dtype):
        return None
    axes = zip(shape, strides, given.strides, strict=True)
    return (
        parent
        if all(ours == theirs * given.itemsize or (n == 1 and ours > 0) for n, ours, theirs in axes)
        else None
    )


def _view(shape: Axes, strides: Axes, offset: int, span: Any) -> Any:
    memory = dpnp.get_usm_ndarray(span)
    if not memory.size:
        return dpnp.empty(shape, dtype=memory.dtype, usm_type=memory.usm_type, sycl_queue=memory.sycl_queue)
    steps = tuple(stride // memory.itemsize for stride in strides)
    view = dpctl.tensor.usm_ndarray(
        shape, memory.dtype, strides=steps, buffer=memory, offset=offset // memory.itemsize
    )
    return dpnp.ndarray._create_from_usm_ndarray(view)
