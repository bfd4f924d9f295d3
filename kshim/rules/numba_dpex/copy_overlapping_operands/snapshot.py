"""The run-time test for overlap, and the copy."""

from types import SimpleNamespace
from typing import Any

import dpctl.memory
import dpctl.tensor
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from kshim.core import journal
from kshim.ir.hints import Builder, Context, PythonAPI, Signature, Struct, Type, Value, Values
from kshim.memory import overlap, routines
from kshim.memory.layout import View
from kshim.rules.numba.support.python_calls import call_python
from kshim.rules.numba_dpex.support import arrays

Place = tuple[int, tuple[int, ...], tuple[int, ...], int]
"""An array's address, shape, strides and item size."""


def _unshared(_: object, source: Type, target: Type) -> tuple[Any, Any]:
    return source(source, target), _emit


unshared = intrinsic(_unshared)
"""In compiled code: the source, or a copy of it if storing to the target could change it."""


def _emit(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
    typ = signature.return_type
    source, target = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, args, strict=True)
    )
    result = context.make_array(typ)(context, builder, args[0])
    with builder.if_else(_is_suspect(context, builder, source, target), likely=False) as (suspect, apart):
        with apart:
            context.nrt.incref(builder, typ, args[0])
        with suspect:
            python = context.get_python_api(builder)
            gil = python.gil_ensure()
            objects = [
                python.unserialize(python.serialize_object((as_dtype(typ.dtype).str, typ.layout))),
                _box_queue(python, typ, source),
                *(_box_place(python, array) for array in (source, target)),
            ]
            chosen = call_python(python, _copy_if_shared, objects)
            with builder.if_then(cgutils.is_null(builder, chosen), likely=False):
                python.gil_release(gil)
                context.call_conv.return_exc(builder)
            with builder.if_else(builder.icmp_unsigned("==", chosen, python.borrow_none())) as (same, copied):
                with same:
                    context.nrt.incref(builder, typ, args[0])
                with copied:
                    result._setvalue(python.to_native_value(typ, chosen).value)
            python.decref(chosen)
            python.gil_release(gil)
    return result._getvalue()


def _is_suspect(context: Context, builder: Builder, source: Struct, target: Struct) -> Any:
    """Whether a work-item may store where another reads. Only then is the interpreter's lock taken."""
    routines.link(context)
    views = [arrays.view_of(builder, array) for array in (source, target)]
    return overlap.any_interferes(views, [(0, 1, routines.Walk.ITEMWISE)]).value


def _box_queue(python: PythonAPI, typ: Type, array: Struct) -> Any:
    queue = cgutils.create_struct_proxy(typ.queue)(python.context, python.builder)
    queue.queue_ref, queue.meminfo = array.sycl_queue, array.meminfo
    python.context.nrt.incref(python.builder, typ.queue, queue._getvalue())
    return python.from_native_value(typ.queue, queue._getvalue())


def _box_place(python: PythonAPI, array: Struct) -> Any:
    """Plain numbers, since numba-dpex never releases an array that it has boxed."""
    context, builder = python.context, python.builder
    axes = types.UniTuple(types.intp, array.shape.type.count)
    place = types.Tuple([types.uintp, axes, axes, types.intp])
    values = [builder.ptrtoint(array.data, cgutils.intp_t), array.shape, array.strides, array.itemsize]
    return python.from_native_value(place, context.make_tuple(builder, place, values))


def _copy_if_shared(kind: tuple[str, str], queue: Any, source: Place, target: Place) -> Any:
    given = View(*source)
    if not given.overlaps(View(*target)):
        return None
    journal.fired("copy-overlapping-operands", "a source shared elements with its target, and was copied")
    (dtype, layout), (address, shape, strides, itemsize), (low, high) = kind, source, given.extent
    span = {"version": 1, "data": (low, False), "shape": (high - low,), "typestr": "|u1", "syclobj": queue}
    memory = dpctl.memory.as_usm_memory(SimpleNamespace(__sycl_usm_array_interface__=span))
    steps = tuple(stride // itemsize for stride in strides)
    offset = (address - low) // itemsize
    view = dpctl.tensor.usm_ndarray(shape, dtype, strides=steps, buffer=memory, offset=offset)
    return dpctl.tensor.copy(view, order="F" if layout == "F" else "C")
