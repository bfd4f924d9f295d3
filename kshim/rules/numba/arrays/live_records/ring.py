"""A place for a record that is returned from an array that is about to be freed."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_MOST_RECORDS = 1024
_MOST_BYTES = 1 << 20
_ALIGNMENT = 16


def _private(module: Any, kind: Any) -> Any:
    variable = cgutils.add_global_variable(module, kind, module.get_unique_name("kshim.records"))
    variable.linkage, variable.initializer, variable.align = "internal", kind(None), _ALIGNMENT
    return variable


def _next_slot(builder: Any, size: int) -> Any:
    padded = max(-(-size // _ALIGNMENT), 1) * _ALIGNMENT
    count = min(max(_MOST_BYTES // padded, 2), _MOST_RECORDS)
    ring = _private(builder.module, ir.ArrayType(ir.ArrayType(cgutils.int8_t, padded), count))
    turn = builder.atomic_rmw("add", _private(builder.module, cgutils.intp_t), cgutils.intp_t(1), "monotonic")
    return builder.gep(ring, [turn.type(0), builder.urem(turn, turn.type(count))])


@intrinsic
def rescued(typingctx: Any, record: Any, array: Any) -> Any:
    """The record, or a copy of it if it lies in `array`, which is contiguous."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = cgutils.alloca_once_value(builder, args[0])
        owner = context.make_array(array)(context, builder, args[1])
        offset = builder.sub(*(builder.ptrtoint(each, cgutils.intp_t) for each in (args[0], owner.data)))
        with builder.if_then(builder.icmp_unsigned("<", offset, builder.mul(owner.nitems, owner.itemsize))):
            slot = builder.bitcast(_next_slot(builder, record.size), args[0].type)
            cgutils.raw_memcpy(builder, slot, args[0], cgutils.intp_t(record.size), 1)
            builder.store(slot, result)
        return builder.load(result)

    return record(record, array), generate
