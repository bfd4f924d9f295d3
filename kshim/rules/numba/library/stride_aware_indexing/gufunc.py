"""Strided operands of a gufunc whose parameters are declared contiguous.

NumPy hands a gufunc's loop any strides, and Numba's kernel ignores them for ``[::1]`` parameters.
The kernel stays as it is; strided operands are packed before it runs and unpacked after.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import signature

from kshim.core import journal
from kshim.ir.hints import Builder, Func, GufuncWrapper, LLVMFunction, Type, Value
from kshim.memory import words
from kshim.memory.generated import dense_strides
from kshim.memory.words import Word
from kshim.rules.numba.library.stride_aware_indexing import ID

_INTP = cgutils.intp_t
_BYTES = cgutils.voidptr_t
_CHUNK = 2**18
"""So many bytes are packed at a time, unless one round of the outer loop needs more."""


@dataclass(frozen=True)
class _Operand:
    """LLVM values that say where an operand's elements are, and where the kernel expects them."""

    position: int
    data: Any
    shape: list[Any]
    strides: list[Any]
    expected: list[Any]
    itemsize: int
    is_output: bool


def divert_strided_loops(wrapper: GufuncWrapper, builder: Builder) -> None:
    """Open a gufunc's loop function with one test, leaving the contiguous loop as Numba wrote it."""
    if not _loop_positions(wrapper):
        return
    loop = builder.function
    detour = ir.Function(loop.module, loop.ftype, f"{loop.name}.strided")
    detour.linkage = "internal"
    # It only moves memory, so vectorising it would cost compile time for little.
    for attribute in ("noinline", "optsize", "cold"):
        detour.attributes.add(attribute)
    _write_detour(wrapper, ir.IRBuilder(detour.append_basic_block()), loop)

    strided = [_is_strided(builder, operand) for operand in _loop_operands(wrapper, builder)]
    with builder.if_then(reduce(builder.or_, strided), likely=False):
        builder.call(detour, loop.args)
        builder.ret_void()
    _report_errors(wrapper)
    detail = "strided operands are packed for parameters declared contiguous"
    journal.fired(ID, detail, kernel=wrapper.py_func.__qualname__)


def call_packed(kernel: Any, generate: Func, args: Sequence[Any]) -> Any:
    """Emit one call of a gufunc's kernel from compiled code."""
    context, builder = kernel.context, kernel.builder
    given, declared = list(kernel.outer_sig.args), kernel.inner_sig.args
    operands, arrays = [], {}
    for position, (have, want) in enumerate(zip(given, declared, strict=True)):
        if not (_is_declared_contiguous(want) and isinstance(have, types.Array)):
            continue
        if (have.layout, have.ndim) == (want.layout, want.ndim):
            continue
        array = arrays[position] = context.make_array(want)(context, builder, args[position])
        shape, strides = (cgutils.unpack_tuple(builder, part) for part in (array.shape, array.strides))
        itemsize = context.get_abi_sizeof(context.get_data_type(want.dtype))
        expected = _expected_strides(builder, shape, itemsize, want.layout)
        data = builder.bitcast(array.data, _BYTES)
        is_output = position >= kernel.dufunc.nin
        operands.append(_Operand(position, data, shape, strides, expected, itemsize, is_output))
        given[position] = want
    if not operands:
        return generate(*args)

    def out_of_memory() -> None:
        context.call_conv.return_user_exc(builder, MemoryError, ("cannot pack a gufunc operand",))

    values, outer = list(args), kernel.outer_sig
    with _packed(builder, operands, out_of_memory) as places:
        for operand, data in zip(operands, places, strict=True):
            array = arrays[operand.position]
            array.data = builder.bitcast(data, array.data.type)
            array.strides = cgutils.pack_array(builder, operand.expected)
            values[operand.position] = array._getvalue()
        kernel.outer_sig = signature(outer.return_type, *given)
        try:
            result = generate(*values)
        finally:
            kernel.outer_sig = outer
    journal.fired(ID, f"strided operands are packed for the gufunc {kernel.dufunc.__name__}")
    return result


def _is_declared_contiguous(parameter: Type) -> bool:
    return isinstance(parameter, types.Array) and parameter.layout in "CF" and parameter.ndim > 0


def _loop_positions(wrapper: GufuncWrapper) -> list[int]:
    cores = zip(wrapper.signature.args, wrapper.sin + wrapper.sout, strict=False)
    return [n for n, (parameter, core) in enumerate(cores) if core and _is_declared_contiguous(parameter)]


def _first_core_step(wrapper: GufuncWrapper, position: int) -> int:
    """NumPy lists one outer step for each operand, then each operand's core steps."""
    cores = wrapper.sin + wrapper.sout
    return len(cores) + sum(len(core) for core in cores[:position])


def _symbols(wrapper: GufuncWrapper) -> list[str]:
    """NumPy lists their lengths after that of the outer loop."""
    return list(dict.fromkeys(symbol for core in wrapper.sin + wrapper.sout for symbol in core))


def _loop_operands(wrapper: GufuncWrapper, builder: Builder) -> list[_Operand]:
    """The core of each operand, read from the arguments that NumPy passes to a loop."""
    pointers, dimensions, steps, _ = builder.function.args
    cores, symbols = wrapper.sin + wrapper.sout, _symbols(wrapper)
    operands = []
    for position in _loop_positions(wrapper):
        parameter, core = wrapper.signature.args[position], cores[position]
        shape = [_item(builder, dimensions, 1 + symbols.index(symbol)) for symbol in core]
        first = _first_core_step(wrapper, position)
        strides = [_item(builder, steps, first + axis) for axis in range(len(core))]
        itemsize = wrapper.context.get_abi_sizeof(wrapper.context.get_data_type(parameter.dtype))
        expected = _expected_strides(builder, shape, itemsize, parameter.layout)
        data = _item(builder, pointers, position)
        is_output = position >= len(wrapper.sin)
        operands.append(_Operand(position, data, shape, strides, expected, itemsize, is_output))
    return operands


def _report_errors(wrapper: GufuncWrapper) -> None:
    """Numba's loop stops at an error, and so must the chunks. Only they give it a last argument: a flag."""
    generate = wrapper.gen_loop_body

    def gen_loop_body(builder: Builder, *args: Any) -> Any:
        code, has_failed = generate(builder, *args)
        flag = builder.function.args[-1]
        with builder.if_then(builder.and_(has_failed, cgutils.is_not_null(builder, flag)), likely=False):
            builder.store(cgutils.true_byte, flag)
        return code, has_failed

    wrapper.gen_loop_body = gen_loop_body


def _rounds_in_a_chunk(builder: Builder, cores: list[_Operand], steps: Value) -> Word:
    """An operand that every round shares is packed for each chunk, so a chunk is no smaller than that."""
    shared = each_round = Word(builder, 0)
    for core in cores:
        size = Word(builder, _is_strided(builder, core)).choose(_size(builder, core), 0)
        repeats = Word(builder, _item(builder, steps, core.position)).equals(0)
        shared, each_round = shared + repeats.choose(size, 0), each_round + repeats.choose(0, size)
    return (shared.at_least(_CHUNK) // each_round.at_least(1)).at_least(1)


def _write_detour(wrapper: GufuncWrapper, builder: Builder, loop: LLVMFunction) -> None:
    """Pack every strided operand for some rounds of the outer loop at a time, and call the loop function."""
    pointers, dimensions, steps, _ = builder.function.args
    count, cores = len(wrapper.sin + wrapper.sout), _loop_operands(wrapper, builder)
    new_pointers = _stack_copy(builder, pointers, count)
    new_dimensions = _stack_copy(builder, dimensions, 1 + len(_symbols(wrapper)))
    new_steps = _stack_copy(builder, steps, _first_core_step(wrapper, count))
    has_failed = cgutils.alloca_once_value(builder, cgutils.false_byte)
    total, most = Word(builder, _item(builder, dimensions, 0)), _rounds_in_a_chunk(builder, cores, steps)

    def out_of_memory() -> None:
        python = wrapper.context.get_python_api(builder)
        gil = python.gil_ensure()
        python.err_set_string("PyExc_MemoryError", "cannot pack a gufunc operand")
        python.gil_release(gil)
        builder.ret_void()

    with cgutils.for_range_slice(builder, _INTP(0), total.value, most.value) as (done, _):
        rounds = (total - done).at_most(most).value
        builder.store(rounds, new_dimensions)
        for position in range(count):
            offset = builder.mul(done, _item(builder, steps, position))
            start = builder.gep(_item(builder, pointers, position), [offset])
            builder.store(start, builder.gep(new_pointers, [_INTP(position)]))
        chunk = []
        for core in cores:
            step = _item(builder, steps, core.position)
            # One copy serves every round of an operand that is broadcast over the outer loop.
            repeats = builder.icmp_signed("==", step, _INTP(0))
            packed_step = builder.select(repeats, step, _size(builder, core))
            new_step = builder.select(_is_strided(builder, core), packed_step, step)
            builder.store(new_step, builder.gep(new_steps, [_INTP(core.position)]))
            for axis, stride in enumerate(core.expected, _first_core_step(wrapper, core.position)):
                builder.store(stride, builder.gep(new_steps, [_INTP(axis)]))
            data = _item(builder, new_pointers, core.position)
            shape = [builder.select(repeats, _INTP(1), rounds), *core.shape]
            strides, expected = [step, *core.strides], [new_step, *core.expected]
            chunk.append(replace(core, data=data, shape=shape, strides=strides, expected=expected))
        with _packed(builder, chunk, out_of_memory) as places:
            for operand, data in zip(chunk, places, strict=True):
                builder.store(data, builder.gep(new_pointers, [_INTP(operand.position)]))
            builder.call(loop, [new_pointers, new_dimensions, new_steps, has_failed], attrs=("noinline",))
        with builder.if_then(cgutils.is_not_null(builder, builder.load(has_failed))):
            builder.ret_void()
    builder.ret_void()


@contextmanager
def _packed(builder: Builder, operands: list[_Operand], fail: Callable[[], None]) -> Iterator[list[Any]]:
    """Yield each operand's address in the expected layout, and write changes back afterwards.

    A kernel may write to an input, but an input may also be read-only memory. So an input keeps a
    second copy, and only the elements that differ from it go back.
    """
    strided = [_is_strided(builder, operand) for operand in operands]
    offsets, sizes, total = [], [], _INTP(0)
    for operand, needed in zip(operands, strided, strict=True):
        size = _size(builder, operand)
        size = builder.select(needed, builder.and_(builder.add(size, _INTP(15)), _INTP(-16)), _INTP(0))
        offsets.append(total)
        sizes.append(size)
        total = builder.add(total, builder.mul(size, _INTP(1 if operand.is_output else 2)))
    any_strided = reduce(builder.or_, strided)
    slot = cgutils.alloca_once_value(builder, _BYTES(None))
    with builder.if_then(any_strided, likely=False):
        builder.store(words.call(builder, "malloc", _BYTES, builder.add(total, _INTP(1))), slot)
        with builder.if_then(cgutils.is_null(builder, builder.load(slot)), likely=False):
            fail()
    block = builder.load(slot)
    copies = [builder.gep(block, [offset]) for offset in offsets]

    for operand, needed, place, size in zip(operands, strided, copies, sizes, strict=True):
        with builder.if_then(needed, likely=False), _elements(builder, operand, place) as (home, packed):
            _copy_item(builder, operand, packed, home)
            if not operand.is_output:
                _copy_item(builder, operand, builder.gep(packed, [size]), home)
    yield list(map(builder.select, strided, copies, [operand.data for operand in operands]))
    for operand, needed, place, size in zip(operands, strided, copies, sizes, strict=True):
        with builder.if_then(needed, likely=False), _elements(builder, operand, place) as (home, packed):
            changed = cgutils.true_bit
            if not operand.is_output:
                before, length = builder.gep(packed, [size]), _INTP(operand.itemsize)
                order = words.call(builder, "memcmp", cgutils.int32_t, packed, before, length)
                changed = cgutils.is_not_null(builder, order)
            with builder.if_then(changed):
                _copy_item(builder, operand, home, packed)
    with builder.if_then(any_strided, likely=False):
        words.call(builder, "free", ir.VoidType(), block)


def _copy_item(builder: Builder, operand: _Operand, target: Value, source: Value) -> None:
    """LLVM turns this into a move for a number. A move of a large record would take it long to compile."""
    cgutils.raw_memcpy(builder, target, source, _INTP(operand.itemsize), 1)


@contextmanager
def _elements(builder: Builder, operand: _Operand, place: Value) -> Iterator[tuple[Any, Any]]:
    """Loop over an operand, yielding each element's own address and its address in the copy."""
    with cgutils.loop_nest(builder, operand.shape, _INTP) as index:

        def address(base: Value, strides: list[Value]) -> Value:
            offset = reduce(builder.add, map(builder.mul, index, strides))
            return builder.gep(base, [offset])

        yield address(operand.data, operand.strides), address(place, operand.expected)


def _size(builder: Builder, operand: _Operand) -> Any:
    return reduce(builder.mul, operand.shape, _INTP(operand.itemsize))


def _is_strided(builder: Builder, operand: _Operand) -> Any:
    axes = zip(operand.shape, operand.strides, operand.expected, strict=True)
    differs = [
        builder.and_(builder.icmp_signed(">", length, _INTP(1)), builder.icmp_signed("!=", have, want))
        for length, have, want in axes
    ]
    return reduce(builder.or_, differs)


def _expected_strides(builder: Builder, shape: list[Value], itemsize: int, order: str) -> list[Any]:
    lengths = [Word(builder, length) for length in shape]
    return [stride.value for stride in dense_strides(lengths, Word(builder, itemsize), order)]


def _item(builder: Builder, pointer: Value, index: int) -> Value:
    return builder.load(builder.gep(pointer, [_INTP(index)]))


def _stack_copy(builder: Builder, pointer: Value, count: int) -> Any:
    items = [_item(builder, pointer, index) for index in range(count)]
    duplicate = cgutils.alloca_once(builder, items[0].type, size=count)
    for index, item in enumerate(items):
        builder.store(item, builder.gep(duplicate, [_INTP(index)]))
    return duplicate
