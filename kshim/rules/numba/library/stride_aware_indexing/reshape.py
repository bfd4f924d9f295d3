"""``reshape`` of an array that is not in C order.

Numba computes the right strides for the view, and refuses where NumPy copies. Here the result is a copy
exactly where NumPy's is. On the CPU it keeps Numba's type, whose layout `uses.py` does not believe.
"""

from collections.abc import Sequence
from typing import Any

from numba.core import cgutils, types, typing
from numba.core.imputils import impl_ret_borrowed, lower_builtin
from numba.core.typing.templates import bound_function, signature
from numba.np import arrayobj

from kshim.core import journal
from kshim.ir.hints import Builder, Context, Signature, Type, Value, Values

_KEY = "array.reshape_by_strides"


def bound_method(template: Any, source: Type, as_if_c: Type) -> Any:
    """The type of ``source.reshape``, given that of the same method on a C-ordered array."""

    def resolve(_: Any, array: Type, args: Sequence[Type], kws: Any) -> Any:
        plain = as_if_c.get_call_type(template.context, args, kws)
        if plain is None:
            return None
        result = plain.return_type
        if array.layout == "F" and type(array) is types.Array and type(template.context) is typing.Context:
            return signature(result.copy(layout="F"), *plain.args)
        dense = result.ndim == 0 or (array.layout == "F" and min(array.ndim, result.ndim) <= 1)
        return signature(result.copy(layout="C" if dense else "A"), *plain.args)

    return bound_function(_KEY)(resolve)(template, source)


def _lower(context: Context, builder: Builder, sig: Signature, args: Values) -> Value:
    if len(args) != 2 or not isinstance(sig.args[1], types.BaseTuple):
        sig, args = arrayobj.vararg_to_tuple(context, builder, sig, args)
    source_type, shape_type = sig.args
    journal.fired("stride-aware-indexing", f"reshape of {source_type} follows its strides")
    if type(source_type) is not types.Array or not context.enable_nrt:
        # Device arrays cannot be copied from here: they get a view, or Numba's error.
        return arrayobj.array_reshape(context, builder, sig, args)

    shape = _resolved_shape(context, builder, sig, args)
    source = arrayobj.make_array(source_type)(context, builder, args[0])
    shape_slot = cgutils.alloca_once_value(builder, shape)
    strides_slot = cgutils.alloca_once(builder, shape.type)
    viewable = arrayobj._attempt_nocopy_reshape(
        context, builder, source_type, source, shape_type.count, shape_slot, strides_slot
    )
    result = arrayobj.make_array(sig.return_type)(context, builder)
    with builder.if_else(cgutils.is_not_null(builder, viewable)) as (view, copy):
        with view:
            arrayobj.populate_array(
                result,
                data=source.data,
                shape=shape,
                strides=builder.load(strides_slot),
                itemsize=source.itemsize,
                meminfo=source.meminfo,
                parent=source.parent,
            )
            impl_ret_borrowed(context, builder, sig.return_type, result._getvalue())
        with copy:
            c_type = source_type.copy(layout="C", readonly=False)
            by_strides = signature(c_type, source_type.copy(layout="A"))
            packed = arrayobj._array_copy(context, builder, by_strides, args[:1])
            c_sig = signature(c_type.copy(ndim=shape_type.count), c_type, shape_type)
            reshaped = arrayobj.array_reshape(context, builder, c_sig, (packed, shape))
            context.nrt.decref(builder, c_type, packed)
            result._setvalue(
                _in_layout(context, builder, reshaped, c_sig.return_type, sig.return_type.layout)
            )
    return result._getvalue()


def _in_layout(context: Context, builder: Builder, array: Value, kind: Type, layout: str) -> Any:
    """This takes over the reference to an array in C order."""
    if layout != "F" or kind.ndim < 2:
        return array
    copy = arrayobj._array_copy(context, builder, signature(kind.copy(layout="F"), kind), [array])
    context.nrt.decref(builder, kind, array)
    return copy


def _resolved_shape(context: Context, builder: Builder, sig: Signature, args: Values) -> Value:
    """The new shape with -1 filled in, and Numba's own errors, from reshaping a flat stand-in."""
    source_type, shape_type = sig.args
    source = arrayobj.make_array(source_type)(context, builder, args[0])
    flat_type = source_type.copy(ndim=1, layout="C")
    flat = arrayobj.make_array(flat_type)(context, builder)
    arrayobj.populate_array(
        flat,
        data=source.data,
        shape=[source.nitems],
        strides=[source.itemsize],
        itemsize=source.itemsize,
        meminfo=None,
    )
    flat_sig = signature(sig.return_type, flat_type, shape_type)
    reshaped = arrayobj.array_reshape(context, builder, flat_sig, (flat._getvalue(), args[1]))
    return arrayobj.make_array(sig.return_type)(context, builder, reshaped).shape


lower_builtin(_KEY, types.Array, types.VarArg(types.Any))(_lower)
