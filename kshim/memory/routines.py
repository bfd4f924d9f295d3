"""The exact test for overlap and the copy, as generated functions that all kernels share.

They run only when a quick test is not enough, and are compiled once in a process. Every argument and result
is a word, and an array is the address of its description.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any

from llvmlite import ir as llvm
from llvmlite.binding import parse_assembly
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary

from kshim.memory import linking, words
from kshim.memory.generated import View
from kshim.memory.words import WORD, Variable, Word


class Walk(IntEnum):
    """How a loop goes through its source and its target."""

    ANY = 0
    """Any item may be read at any time."""
    ITEMWISE = 1
    """Each step reads and then writes the item of one index. The steps come in any order."""
    ORDERED = 2
    """The same, with the steps in C order."""


NO_MEMORY = -1
_ADDRESS, _ITEMSIZE, _NDIM, _LOW, _HIGH, _AXES = range(6)
_MOST_CANDIDATES = 8
"""Slices of one array leave two for each stride. With more than this, arrays count as overlapping."""
_ALWAYS_LATER = 1 << 40 if WORD.width > 32 else 1 << 24
_LIBRARY = "kshim.memory"


def description(view: View) -> list[Word]:
    """Its extent is left for `any_interferes` to fill in."""
    axes = [word for pair in zip(view.shape, view.strides, strict=True) for word in pair]
    return [view.address, view.itemsize, *map(view.address.like, (len(view.shape), 0, 0)), *axes]


def _length(array: Word, axis: Word) -> Word:
    return array[axis * 2 + _AXES]


def _stride(array: Word, axis: Word) -> Word:
    return array[axis * 2 + (_AXES + 1)]


def call(routine: Callable[..., Word], first: Word, *others: Word | int) -> Word:
    """Call one of this file's routines. Some library that the caller ends up in must `link` them."""
    arguments = [first.like(argument).value for argument in (first, *others)]
    return first.like(words.call(first.builder, _symbol(routine), WORD, *arguments))


def link(context: Any) -> None:
    """Let the library that is being made call the routines."""
    # A parallel loop is a library of its own, which ends up within that of the function round it.
    library = next(
        each for each in reversed(context._codelib_stack) if "__numba_parfor_gufunc" not in each.name
    )
    if not isinstance(library, JITCodeLibrary):
        return library.add_linking_library(_ahead_of_time(context.codegen()))
    if linking.shared(_LIBRARY) is None:
        linking.share(_build(context.codegen()))
    return linking.use_shared(library, _LIBRARY)


def _symbol(routine: Callable[..., Word]) -> str:
    return f"kshim_{routine.__name__.lstrip('_')}"


def _build(codegen: Any) -> Any:
    library = codegen.create_library(_LIBRARY)
    library.enable_object_caching()
    module = library.create_ir_module(_LIBRARY)
    routines = (_search, interferes, any_interferes, gather, snapshot)
    for routine in routines:
        kind = llvm.FunctionType(WORD, [WORD] * routine.__code__.co_argcount)
        function = llvm.Function(module, kind, _symbol(routine))
        function.attributes.add("noinline")
        function.attributes.add("nounwind")
        builder = llvm.IRBuilder(function.append_basic_block())
        builder.ret(routine(*(Word(builder, argument) for argument in function.args)).value)
    parsed = parse_assembly(str(module))
    library._optimize_functions(parsed)
    # Callers that do get a copy should not optimise it again. Old llvmlite can add attributes only as text.
    library.add_llvm_module(parse_assembly(str(parsed).replace("noinline", "noinline optnone")))
    library.finalize()
    return library


_ahead_of_time = cache(_build)


def _return_if(condition: Word, result: Word | int) -> None:
    with condition.then():
        condition.builder.ret(condition.like(result).value)


def _search(source: Word, target: Word, walk: Word, gap: Word, step: Word, later: Word) -> Word:
    """Whether an item of the source that is still to be read can lie on one of the target.

    `gap` is the distance between the two items so far. Each level chooses how many strides of the size
    `step` to add, among the few that leave a gap which the smaller strides can close. The sign of `later`
    says whether the source's index comes after the target's: the earlier an axis, the more it weighs.
    """
    zero = gap.like(0)
    fewest, most, below, above, next_step, weight = (Variable(zero) for _ in range(6))
    for array, direction in ((source, 1), (target, -1)):
        with array[_NDIM].times() as axis:
            last = _length(array, axis) - 1
            stride = (last > 0).choose(_stride(array, axis) * direction, 0)
            mine, smaller = abs(stride).equals(step), abs(stride) < step
            fewest.now -= (mine & (stride < 0)).choose(last, 0)
            most.now += (mine & (stride > 0)).choose(last, 0)
            below.now += smaller.choose((last * stride).at_most(0), 0)
            above.now += smaller.choose((last * stride).at_least(0), 0)
            next_step.now = smaller.choose(abs(stride), 0).at_least(next_step.now)
            if array is source:
                rank = zero.like(1) << (array[_NDIM] - 1 - axis)
                weight.now += mine.choose((stride < 0).choose(-rank, rank), 0)

    too_late = (later > 0) | (walk.differs(Walk.ORDERED) & later.differs(0))
    _return_if(step.equals(0), too_late.choose(1, 0))
    first = ((-source[_ITEMSIZE] - gap - above.now) // step + 1).at_least(fewest.now)
    count = ((target[_ITEMSIZE] - 1 - gap - below.now) // step).at_most(most.now) - first + 1
    _return_if(count > _MOST_CANDIDATES, 1)
    with count.times() as tried:
        strides = first + tried
        weighed = later + strides.at_most(1).at_least(-1) * weight.now
        found = call(_search, source, target, walk, gap + strides * step, next_step.now, weighed)
        _return_if(found.differs(0), 1)
    return zero


def interferes(source: Word, target: Word, walk: Word) -> Word:
    """1 if a loop that writes the target may change what it has yet to read of the source, or else 0."""
    zero = walk.like(0)
    with source[_NDIM].times() as axis:
        _return_if(_length(source, axis).equals(0), 0)
    with target[_NDIM].times() as axis:
        _return_if(_length(target, axis).equals(0), 0)
    same_rank = walk.differs(Walk.ANY) & source[_NDIM].equals(target[_NDIM])
    later = Variable(same_rank.choose(0, _ALWAYS_LATER))
    with same_rank.choose(source[_NDIM], 0).times() as axis:
        length = _length(source, axis)
        moves_alike = _stride(source, axis).equals(_stride(target, axis)) | length.equals(1)
        later.now = (length.equals(_length(target, axis)) & moves_alike).choose(later.now, _ALWAYS_LATER)
    # No axis has the first step, so that level only finds the largest stride.
    gap, huge = source[_ADDRESS] - target[_ADDRESS], zero.like(1 << (WORD.width - 2))
    return call(_search, source, target, walk, gap, huge, later.now)


def any_interferes(arrays: Word, known: Word, pairs: Word, count: Word) -> Word:
    """The same for a table. `known` descriptions follow each other from `arrays`, and each row of the table
    has the offsets of two of them, and a `Walk`.
    """
    cursor = Variable(arrays)
    with known.times():
        array = cursor.now
        low, high = Variable(array[_ADDRESS]), Variable(array[_ADDRESS] + array[_ITEMSIZE])
        with array[_NDIM].times() as axis:
            span = (_length(array, axis) - 1) * _stride(array, axis)
            low.now, high.now = low.now + span.at_most(0), high.now + span.at_least(0)
        array[_LOW], array[_HIGH] = low.now, high.now
        cursor.now = array + (array[_NDIM] * 2 + _AXES) * (WORD.width // 8)
    with count.times() as row:
        source, target = arrays + pairs[row * 3], arrays + pairs[row * 3 + 1]
        with ((target[_HIGH] - source[_LOW] > 0) & (source[_HIGH] - target[_LOW] > 0)).then():
            _return_if(call(interferes, source, target, pairs[row * 3 + 2]).differs(0), 1)
    return count.like(0)


def gather(array: Word, axis: Word, start: Word, cursor: Word) -> Word:
    """Copy the items under one axis to the cursor, and return the cursor's next place."""
    builder, itemsize = array.builder, array[_ITEMSIZE]

    def copy(size: Word) -> Word:
        cgutils.raw_memcpy(builder, cursor.pointer(), start.pointer(), size.value, 1)
        return cursor + size

    with axis.equals(array[_NDIM]).then():
        builder.ret(copy(itemsize).value)
    length, stride, is_last = _length(array, axis), _stride(array, axis), (axis + 1).equals(array[_NDIM])
    with (is_last & stride.equals(itemsize)).then():
        builder.ret(copy(length * itemsize).value)
    for size in (1, 2, 4, 8, 16):
        item = llvm.IntType(8 * size).as_pointer()
        with (is_last & itemsize.equals(size)).then():
            with length.times() as index:
                value = builder.load((start + index * stride).pointer(item), align=1)
                builder.store(value, (cursor + index * size).pointer(item), align=1)
            builder.ret((cursor + length * size).value)
    place = Variable(cursor)
    with length.times() as index:
        place.now = call(gather, array, axis + 1, start + index * stride, place.now)
    return place.now


def snapshot(source: Word, target: Word, walk: Word, packed_from: Word, allocate: Word) -> Word:
    """0 if the source is safe, or else a copy of `packed_from` in memory from `allocate`, or `NO_MEMORY`."""
    builder = source.builder
    _return_if(call(interferes, source, target, walk).equals(0), 0)
    size = Variable(source[_ITEMSIZE])
    with source[_NDIM].times() as axis:
        size.now *= _length(source, axis)
    allocator = allocate.pointer(llvm.FunctionType(WORD, [WORD]).as_pointer())
    copy = source.like(builder.call(allocator, [size.now.value]))
    _return_if(copy.equals(0), NO_MEMORY)
    call(gather, packed_from, 0, source[_ADDRESS], copy)
    return copy
