"""A place on the caller's stack for a record that is returned from an array that is about to be freed.

Numba's caller clears the word in which it will get the result. Here it leaves the address of its room there.
"""

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from kshim.ir.hints import Builder, Context, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.memory.words import address_of

LARGEST = 1024
"""In bytes. The stack of a thread may be small."""
SMALL = 64
"""A larger room must not be in the frame of a recursive function, whose depth it would limit."""
_REFERENCES, _DATA, _SIZE = 0, 3, 4
"""Words of the header that Numba's runtime gives each block."""


def offer(builder: Builder, size: int, is_passed_on: bool) -> None:
    """Add a room to the call that has just been made: a new one, or that which this function was given."""
    attributes, is_large = builder.function.attributes, size > SMALL and not is_passed_on
    if size > LARGEST or (is_large and "alwaysinline" in attributes):
        return
    if is_large:
        attributes.add("noinline")
    call = next(each for each in reversed(builder.block.instructions) if isinstance(each, ir.CallInstr))
    result = call.args[0]
    with builder.goto_entry_block():
        if is_passed_on:
            room = builder.load(builder.function.args[0])
        else:
            room = builder.alloca(result.type.pointee.pointee)
            room.align = 16
    builder.position_before(call)
    builder.store(room, result)
    builder.position_at_end(call.parent)


@intrinsic
def rescued(typingctx: Typing, record: Type, array: Type) -> Intrinsic:
    """The record, or its copy in the caller's room if it lies in `array` and nothing else holds that."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        result, room = cgutils.alloca_once_value(builder, args[0]), builder.load(builder.function.args[0])
        header = address_of(builder, context.make_array(array)(context, builder, args[1]).meminfo)
        with (header.differs(0) & address_of(builder, room).differs(0)).then():
            offset = address_of(builder, args[0]) - header[_DATA]
            with (header[_REFERENCES].equals(1) & (offset >= 0) & (offset < header[_SIZE])).then():
                cgutils.raw_memcpy(builder, room, args[0], cgutils.intp_t(record.size), 1)
                builder.store(room, result)
        return builder.load(result)

    return record(record, array), generate
