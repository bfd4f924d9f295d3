"""Generate tests for overlap. A few instructions settle the usual cases in line; `routines` has the rest."""

from collections.abc import Sequence
from itertools import accumulate, chain, islice
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils

from kshim.memory import routines, words
from kshim.memory.generated import View
from kshim.memory.routines import Walk
from kshim.memory.words import WORD, Word

_FEW = 3
"""Up to so many pairs have their bounds compared in line, which saves a small function a call."""


def may_interfere(source: View, target: View, walk: Walk) -> Word:
    """False if writing the target cannot change what is yet to be read of the source; true if in doubt.

    In a loop over rows or columns only the distance between the two changes, so that is all that this
    computes each time; LLVM lifts its limits out of the loop.
    """
    gap = target.address - source.address
    (low, high), (target_low, target_high) = source.reach, target.reach
    nearest, farthest = low - target_high, high - target_low
    if walk is Walk.ANY:
        return (gap > nearest) & (gap < farthest)
    alike = source.has_geometry_of(target)
    # Within `slack` of each other, as two columns are, items meet only at the same index.
    slack = gap.like(0)
    if len(source.shape) == 1:
        slack = (abs(source.strides[0]) - source.itemsize.at_least(target.itemsize)).at_least(0)
    if (
        walk is Walk.ORDERED
        and source.shape
        and (len(source.shape) == 1 or source.layout == target.layout == "C")
    ):
        return (gap > (alike & (source.strides[-1] > 0)).choose(slack, nearest)) & (gap < farthest)
    return (gap > nearest) & (gap < farthest) & (abs(gap) > alike.choose(slack, -1))


def any_interferes(views: Sequence[View], pairs: Sequence[tuple[int, int, Walk]]) -> Word:
    """One test for many pairs of views, by their positions. Its code grows only with the views."""
    builder = views[0].address.builder
    described = [routines.description(view) for view in views]
    offsets = [0, *accumulate(len(each) * WORD.width // 8 for each in described)]
    rows = [number for one, other, walk in pairs for number in (offsets[one], offsets[other], int(walk))]
    table = llvm.Constant(llvm.ArrayType(WORD, len(rows)), rows)
    constant = cgutils.global_constant(builder, builder.module.get_unique_name("kshim_pairs"), table)
    found = words.Variable(Word(builder, cgutils.false_bit))
    few = [views[one].extent_meets(views[other]) for one, other, _ in pairs] if len(pairs) <= _FEW else []
    with (words.any_of(builder, few) if few else ~found.now).then(likely=False if few else None):
        arrays = words.on_stack(builder, [word for each in described for word in each])
        table_address = words.address_of(builder, constant)
        found.now = routines.call(routines.any_interferes, arrays, len(views), table_address, len(pairs)) > 0
    return found.now


def copy_if_needed(
    context: Any, in_doubt: Word, source: View, target: View, walk: Walk, in_fortran_order: bool
) -> Word:
    """The address of a copy that must be `free`d, or 0 if none is needed, or `routines.NO_MEMORY`."""
    builder = in_doubt.builder
    views = [view.transposed() if in_fortran_order else view for view in (source, target)]
    if in_fortran_order != (source.layout == "F"):
        views.append(_in_own_order(source))
    described = [routines.description(view) for view in views]
    kind = llvm.FunctionType(cgutils.voidptr_t, [WORD])
    allocate = cgutils.get_or_insert_function(
        builder.module, kind, "NRT_Allocate" if context.enable_nrt else "malloc"
    )

    def test_and_copy(*fields: Word) -> Word:
        inner, rest = fields[0].builder, iter(fields)
        read, written, *own = (words.on_stack(inner, [*islice(rest, len(each))]) for each in described)
        packed_from = own[0] if own else read
        return routines.call(
            routines.snapshot, read, written, walk, packed_from, words.address_of(inner, allocate)
        )

    return words.rarely(in_doubt, test_and_copy, *chain(*described))


def _in_own_order(view: View) -> View:
    """A copy is packed in Fortran order if that is the view's layout, and else in C order."""
    return view.transposed() if view.layout == "F" else view


def copy_to(address: Word, view: View) -> None:
    described = words.on_stack(address.builder, routines.description(_in_own_order(view)))
    routines.call(routines.gather, described, 0, view.address, address)


def free(context: Any, address: Word) -> None:
    """Does nothing for 0."""

    def release(copy: Word) -> Word:
        words.call(
            copy.builder, "NRT_Free" if context.enable_nrt else "free", llvm.VoidType(), copy.pointer()
        )
        return copy

    words.rarely(address.differs(0), release, address)
