"""A slice assignment whose subscript holds an integer copies a source that overlaps.

Numba copies the source if its bounds meet the target's. It works out the target's from as many axes as the
result has, so each integer in the subscript makes it leave out one of the last axes.

Before::

    t[r, 3:] = t[r, 2:-1]       # spreads one value over the row

After::

    t[r, 3:] = t[r, 2:-1].copy()

A few comparisons of addresses decide. A shift towards the start of a row still needs no copy.

To avoid it: Copy the source first, as in `t[r, 1:] = t[r, :-1].copy()`.
"""

from typing import Any

from numba.np import arrayobj

from kshim.core import journal
from kshim.ir.hints import Builder, Context, Func, Indexer, Struct, Type, Value, Values
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "whole-slice-bounds"
GROUP = "miscompilation"
CURED_BY_A_COPY = True
_MODULE = "numba.np.arrayobj"
_array = Note[Struct]("array")
_indexer = Note[Indexer]("indexer")


def _keep_array(
    self: Indexer, context: Any, builder: Builder, aryty: Type, ary: Struct, *rest: object, original: Func
) -> None:
    original(self, context, builder, aryty, ary, *rest)
    _array[self] = ary


def _note_indexer(self: Indexer, strides: Values, itemsize: Value, *, original: Func) -> object:
    if any(len(indexer.get_shape()) != 1 for indexer in self.indexers if not _is_mask(indexer)):
        _indexer[self.builder] = self
    return original(self, strides, itemsize)


def _is_mask(indexer: Indexer) -> bool:
    """Asking a mask for its shape would emit a loop that counts its items."""
    return isinstance(indexer, arrayobj.BooleanArrayIndexer)


def _interferes(
    builder: Builder, indexer: Indexer, source: Struct, shape: Values, strides: Values, data: Value
) -> Any:
    from kshim.memory import overlap
    from kshim.memory.generated import View
    from kshim.memory.routines import Walk
    from kshim.memory.words import Word, address_of, rarely

    def words(values: Values) -> list[Word]:
        return [Word(builder, value) for value in values]

    array, walk = _array[indexer], Walk.ORDERED
    address, lengths, steps = address_of(builder, array.data), [], []
    for part, size, stride in zip(indexer.indexers, indexer.shapes, words(indexer.strides), strict=True):
        if isinstance(part, arrayobj.IntegerIndexer):
            address += stride * part.idx
        elif isinstance(part, arrayobj.SliceIndexer):
            address += stride * part.slice.start
            lengths.append(part.get_size())
            steps.append(stride * part.slice.step)
        else:
            walk = walk if isinstance(part, arrayobj.EntireIndexer) else Walk.ANY
            lengths.append(size)
            steps.append(stride)
    target = View(address, words(lengths), steps, Word(builder, array.itemsize))
    read = View(address_of(builder, data), words(shape), words(strides), Word(builder, source.itemsize))
    found = overlap.may_interfere(read, target, walk) & (Word(builder, source.nitems) > 0)
    if len(steps) == len(strides) == 1:
        step, item = abs(steps[0]), read.itemsize.at_least(target.itemsize)
        in_step = found & step.equals(abs(read.strides[0])) & (step > 0)
        found &= rarely(in_step, _lie_between, address - read.address, step, item).equals(0)
    return found.value


def _lie_between(gap: Any, step: Any, itemsize: Any) -> Any:
    """1 if the items of two views lie between each other, as two columns do, even if one is reversed."""
    offset = abs(gap).remainder(step)
    return (offset.at_most(step - offset) < itemsize).choose(0, 1)


def _copy_more_often(
    context: Context, builder: Builder, use_copy: Value, *rest: Any, original: Func
) -> object:
    if indexer := _indexer.pop(builder):
        use_copy = builder.or_(use_copy, _interferes(builder, indexer, *rest[-4:]))
        journal.fired(ID)
    return original(context, builder, use_copy, *rest)


CURES = (
    around(f"{_MODULE}:FancyIndexer.__init__", _keep_array),
    around(f"{_MODULE}:FancyIndexer.get_offset_bounds", _note_indexer),
    around(f"{_MODULE}:maybe_copy_source", _copy_more_often),
)
