"""Generate tests for overlap. A few instructions settle the usual cases in line; `routines` has the rest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils

from kshim.memory import routines, words
from kshim.memory.generated import View
from kshim.memory.routines import Walk
from kshim.memory.words import WORD, Word


@contextmanager
def if_interferes(source: View, target: View, walk: Walk) -> Iterator[None]:
    """A block whose code runs if writing the target may change what is yet to be read of the source.

    In a loop over rows or columns only the distance between the two changes, so that is all that the
    quick tests compute; LLVM lifts their limits out of the loop.
    """
    builder, gap = source.address.builder, target.address - source.address
    (low, high), (target_low, target_high) = source.reach, target.reach
    nearest, farthest = low - target_high, high - target_low
    alike = source.has_geometry_of(target)
    # Within `slack` of each other, such as two columns are, items meet only at the same index.
    slack = gap.like(0)
    if len(source.shape) == 1:
        slack = (abs(source.strides[0]) - source.itemsize.at_least(target.itemsize)).at_least(0)
    ascends = walk is Walk.ORDERED and (len(source.shape) == 1 or source.layout == target.layout == "C")
    if ascends and source.shape:
        nearest = (alike & (source.strides[-1] > 0)).choose(slack, nearest)
    suspect = (gap > nearest) & (gap < farthest)
    if walk is not Walk.ANY and not ascends:
        suspect &= abs(gap) > alike.choose(slack, -1)
    with suspect.then(likely=False):
        described = [words.on_stack(builder, routines.description(view)) for view in (source, target)]
        with routines.call(routines.interferes, *described, int(walk)).differs(0).then(likely=False):
            yield


def any_interferes(views: Sequence[View], pairs: Sequence[tuple[int, int, Walk]]) -> Word:
    """One test for many pairs of views, by their positions. Its code grows only with the views."""
    builder = views[0].address.builder
    described = [routines.description(view) for view in views]
    offsets = [0, *accumulate(len(each) * WORD.width // 8 for each in described)]
    rows = [number for one, other, walk in pairs for number in (offsets[one], offsets[other], int(walk))]
    table = llvm.Constant(llvm.ArrayType(WORD, len(rows)), rows)
    constant = cgutils.global_constant(builder, builder.module.get_unique_name("kshim_pairs"), table)
    arrays = words.on_stack(builder, [word for each in described for word in each])
    return routines.call(routines.any_interferes, arrays, words.address_of(builder, constant), len(pairs)) > 0


def copy(context: Any, view: View) -> Word:
    """The address of a packed copy, in Fortran order if that is the view's layout. It must be `free`d."""
    builder = view.address.builder
    allocate = "NRT_Allocate" if context.enable_nrt else "malloc"
    memory = words.call(builder, allocate, cgutils.voidptr_t, view.size.value)
    cgutils.guard_memory_error(context, builder, memory, "no memory to copy an overlapping array")
    address = words.address_of(builder, memory)
    copy_to(address, view)
    return address


def copy_to(address: Word, view: View) -> None:
    """The same, into memory that the caller has."""
    described = routines.description(view.transposed() if view.layout == "F" else view)
    routines.call(routines.gather, words.on_stack(address.builder, described), 0, view.address, address)


def free(context: Any, address: Word) -> None:
    words.call(
        address.builder, "NRT_Free" if context.enable_nrt else "free", llvm.VoidType(), address.pointer()
    )
