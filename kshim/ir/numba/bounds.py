"""LLVM code that compares the memory of two arrays at run time, and copies one."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, types


class Window:
    """An array's address and geometry, as LLVM values."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder, self.kind, self.value = context, builder, kind, value
        self.array = context.make_array(kind)(context, builder, value)
        self.address = builder.ptrtoint(self.array.data, cgutils.intp_t)
        self.itemsize = self.array.itemsize
        self.shape = cgutils.unpack_tuple(builder, self.array.shape, kind.ndim)
        self.strides = cgutils.unpack_tuple(builder, self.array.strides, kind.ndim)

    def extent(self, period: Any = None) -> tuple[Any, Any]:
        """The first byte and the one past the last, leaving out axes that step by whole periods."""
        b, zero = self.builder, cgutils.intp_t(0)
        if period is None and self.kind.layout in "CF":
            return self.address, b.add(self.address, b.mul(self.array.nitems, self.itemsize))
        low, high = self.address, b.add(self.address, self.itemsize)
        for size, stride in zip(self.shape, self.strides, strict=True):
            span = b.mul(b.sub(size, cgutils.intp_t(1)), stride)
            if period is not None:
                span = b.select(b.icmp_signed("==", b.srem(stride, period), zero), zero, span)
            backward = b.icmp_signed("<", span, zero)
            low, high = (
                b.add(low, b.select(backward, span, zero)),
                b.add(high, b.select(backward, zero, span)),
            )
        return low, high


def _all(builder: Any, tests: list[Any]) -> Any:
    return reduce(builder.and_, tests, cgutils.true_bit)


def bounds_meet(first: Window, second: Window) -> Any:
    b = first.builder
    (low, high), (other_low, other_high) = first.extent(), second.extent()
    return b.and_(b.icmp_unsigned("<", low, other_high), b.icmp_unsigned("<", other_low, high))


def _interleaved(first: Window, second: Window) -> Any:
    """Columns of one matrix, or its odd and even items, lie within each other's bounds and never meet."""
    b, zero = first.builder, cgutils.intp_t(0)
    apart = cgutils.false_bit
    for stride in first.strides if first.kind.layout == second.kind.layout == "A" else ():
        period = b.select(b.icmp_signed("<", stride, zero), b.neg(stride), stride)
        period = b.select(b.icmp_signed("==", period, zero), cgutils.intp_t(1), period)
        (low, high), (other_low, other_high) = first.extent(period), second.extent(period)
        gap = b.srem(b.sub(other_low, low), period)
        gap = b.select(b.icmp_signed("<", gap, zero), b.add(gap, period), gap)
        after = b.icmp_signed(">=", gap, b.sub(high, low))
        before_next = b.icmp_signed("<=", b.add(gap, b.sub(other_high, other_low)), period)
        apart = b.or_(apart, b.and_(after, before_next))
    return apart


def _in_step(source: Window, target: Window, ordered: bool) -> Any:
    """Whether a loop over both reads each item of the source no later than it overwrites it."""
    b = source.builder
    if source.kind.ndim != target.kind.ndim:
        return cgutils.false_bit
    mine, theirs = ([w.itemsize, *w.shape, *w.strides] for w in (source, target))
    alike = _all(b, [b.icmp_signed("==", x, y) for x, y in zip(mine, theirs, strict=True)])
    ahead = b.sub(source.address, target.address)
    placed = b.icmp_signed("==", ahead, cgutils.intp_t(0))
    if ordered and source.kind.ndim == 1:
        placed = b.or_(placed, b.icmp_signed(">", b.xor(ahead, source.strides[0]), cgutils.intp_t(-1)))
    elif ordered and source.kind.layout == target.kind.layout == "C":
        placed = b.icmp_signed(">=", ahead, cgutils.intp_t(0))
    return b.and_(alike, placed)


def interfere(source: Window, target: Window, itemwise: bool, ordered: bool = False) -> Any:
    """Whether writing the target may change what is read from the source.

    `itemwise` loops use one index for both, so the same view is harmless. `ordered` ones also run on
    one thread from first to last, so a source that lies ahead is harmless too.
    """
    b = source.builder

    def closely(source: Window, target: Window) -> Any:
        b = source.builder
        harmless = _interleaved(source, target)
        if itemwise:
            harmless = b.or_(harmless, _in_step(source, target, ordered))
        filled = [b.icmp_signed(">", w.array.nitems, cgutils.intp_t(0)) for w in (source, target)]
        return _all(b, [b.not_(harmless), *filled])

    result = cgutils.alloca_once_value(b, cgutils.false_bit)
    with b.if_then(bounds_meet(source, target), likely=False):
        name = f"interfere_{itemwise}_{ordered}"
        b.store(_out_of_line(name, cgutils.bool_t, closely, source, target), result)
    return b.load(result)


def copy(source: Window) -> Any:
    """A new array of the source's type and contents, with one reference."""
    context, b = source.context, source.builder
    result = Window(context, b, source.kind, _out_of_line("copy", source.value.type, _copied, source))
    cgutils.guard_memory_error(context, b, result.array.meminfo, "no memory to copy an overlapping array")
    return result.value


def _copied(source: Window) -> Any:
    from numba.np.arrayobj import populate_array

    context, b, kind = source.context, source.builder, source.kind
    size = b.mul(source.array.nitems, source.itemsize)
    meminfo = context.nrt.meminfo_alloc_aligned_unchecked(b, size, 32)
    result = context.make_array(kind)(context, b)
    with b.if_then(cgutils.is_not_null(b, meminfo), likely=True):
        data = b.bitcast(context.nrt.meminfo_data(b, meminfo), source.array.data.type)
        strides = source.strides
        if kind.layout in "CF":
            cgutils.raw_memcpy(b, data, source.array.data, size, 1)
        else:
            strides, step = [], source.itemsize
            for length in reversed(source.shape):
                strides.insert(0, step)
                step = b.mul(step, length)
            _gather(source, data)
        geometry = [cgutils.pack_array(b, values, cgutils.intp_t) for values in (source.shape, strides)]
        populate_array(result, data, *geometry, source.itemsize, meminfo)
    return result._getvalue()


def _gather(source: Window, data: Any) -> None:
    context, b = source.context, source.builder
    itemsize = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(source.kind.dtype)))
    first = b.bitcast(source.array.data, cgutils.voidptr_t)
    cursor = cgutils.alloca_once_value(b, b.bitcast(data, cgutils.voidptr_t))
    with cgutils.loop_nest(b, source.shape, cgutils.intp_t) as indices:
        offset = reduce(b.add, map(b.mul, indices, source.strides), cgutils.intp_t(0))
        cgutils.raw_memcpy(b, b.load(cursor), b.gep(first, [offset]), itemsize, 1)
        b.store(b.gep(b.load(cursor), [itemsize]), cursor)


def _out_of_line(name: str, result: Any, write: Callable[..., Any], *windows: Window) -> Any:
    """`write(*windows)` as a call of one small function, so that LLVM spends its time on it only once."""
    context, caller = windows[0].context, windows[0].builder
    signature = llvm.FunctionType(result, [window.value.type for window in windows])
    symbol = context.mangler(f"kshim_{name}", [window.kind for window in windows])
    function = cgutils.get_or_insert_function(caller.module, signature, symbol)
    if function.is_declaration:
        function.linkage = "internal"
        for attribute in ("noinline", "minsize", "optsize", "nounwind"):
            function.attributes.add(attribute)
        b = llvm.IRBuilder(function.append_basic_block())
        pairs = zip(windows, function.args, strict=True)
        b.ret(write(*(Window(context, b, window.kind, value) for window, value in pairs)))
    return caller.call(function, [window.value for window in windows])


def on_host(kind: Any) -> bool:
    """Subclasses, such as arrays in a device's memory, have their own layout and allocator."""
    return type(kind) is types.Array
