"""An array that is assigned to a record's array field is broadcast to the field's shape, or refused.

Numba copies as many items as the field has, whatever the shape of the value, and so reads past a short one.

Before::

    record["p"] = np.array([1.0])       # p has the shape (3,)

After::

    record["p"][...] = np.array([1.0])

A value that has the field's shape is copied as before.

To avoid it: Assign to the field's items, as in `record["p"][:] = value`.
"""

from collections.abc import Callable
from functools import partial

from numba.core import cgutils, types

from kshim.core import contract, journal
from kshim.ir.hints import Builder, Context, Func, Signature, Struct, Type, Value, Values
from kshim.rules.wrapping import around

ID = "broadcast-record-fields"
GROUP = "conformance"
BY_RELEASE = True


def _broadcast(context: Context, builder: Builder, field: Type, source: Struct) -> Value:
    """The items of a contiguous source, repeated to fill the field, in memory that the caller frees."""
    sizes, shape = cgutils.unpack_tuple(builder, source.shape), [cgutils.intp_t(n) for n in field.shape]
    zero = cgutils.intp_t(0)
    repeats = [builder.icmp_signed("==", size, size.type(1)) for size in sizes]
    for size, wanted, repeat in zip(sizes, shape, repeats, strict=True):
        with builder.if_then(builder.not_(builder.or_(repeat, builder.icmp_signed("==", size, wanted)))):
            message = f"could not broadcast input array into shape {field.shape}"
            context.call_conv.return_user_exc(builder, ValueError, (message,))
    memory = context.nrt.allocate(builder, cgutils.intp_t(field.size * field.nitems))
    data = builder.bitcast(memory, source.data.type)
    with cgutils.loop_nest(builder, shape, cgutils.intp_t) as indices:
        read = [builder.select(repeat, zero, index) for repeat, index in zip(repeats, indices, strict=True)]
        item = builder.load(cgutils.get_item_pointer2(context, builder, source.data, sizes, None, "C", read))
        builder.store(item, cgutils.get_item_pointer2(context, builder, data, shape, None, "C", indices))
    return memory


def _checking(context: Context, field: Type, kind: Type, original: Func) -> Callable[..., None]:
    def assign(builder: Builder, args: Values) -> None:
        record, value = args
        source, fits = context.make_array(kind)(context, builder, value), cgutils.true_bit
        for size, wanted in zip(cgutils.unpack_tuple(builder, source.shape), field.shape, strict=True):
            fits = builder.and_(fits, builder.icmp_signed("==", size, size.type(wanted)))
        with builder.if_else(fits, likely=True) as (as_it_is, otherwise):
            with as_it_is:
                original(builder, args)
            with otherwise:
                memory = _broadcast(context, builder, field, source)
                # Numba looks only at the data.
                source.data = builder.bitcast(memory, source.data.type)
                original(builder, (record, source._getvalue()))
                context.nrt.free(builder, memory)
        journal.fired(ID)

    return assign


def _get_setattr(self: Context, attr: str, sig: Signature, *, original: Func) -> object:
    assign, (record, kind) = original(self, attr, sig), sig.args
    field = record.typeof(attr) if isinstance(record, types.Record) and attr in record.fields else None
    if isinstance(field, types.NestedArray) and isinstance(kind, types.Array) and self.enable_nrt:
        return contract.wrapped(ID, partial(_checking, self, field, kind), assign)
    return assign


CURES = (around("numba.core.base:BaseContext.get_setattr", _get_setattr),)
