"""`np.nditer` visits the items of a view in the order in which they lie in memory, as NumPy does.

Numba goes row by row through any array whose type does not say that it is contiguous.

Before::

    np.nditer(m[:, ::2].T)      # across the transposed view

After::

    np.nditer(m[:, ::2].T)      # in the order of `m[:, ::2]`

The axes are sorted by their strides, and one that runs backwards is reversed. Several operands are rearranged
alike, where all have the same dimensions and none is known to be contiguous. Numba's library keeps its order.

That changes the rounding of a total. It also parts two iterators that were in step, where Numba has laid out
one of the arrays otherwise than NumPy would. So this rule is off until enabled.

To avoid it: Give `np.nditer` a contiguous array, in the order that you want.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic

from kshim.core.cures import Pass
from kshim.ir.hints import Builder, Context, Intrinsic, Signature, State, Type, Typing, Value, Values
from kshim.ir.numba.code import expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.reading import read_code
from kshim.memory.generated import View
from kshim.memory.words import Word, all_of, any_of

ID = "nditer-in-memory-order"
GROUP = "opt-in"
AFTER = {
    "snapshot-overlapping-sources": "that rule's analysis cannot see through the calls that this one adds"
}


@dataclass
class _Operand:
    array: Any
    start: Word
    sizes: list[Word]
    strides: list[Word]

    @classmethod
    def of(cls, context: Context, builder: Builder, kind: Type, value: Value) -> "_Operand":
        view = View.of(context, builder, kind, value)
        array = context.make_array(kind)(context, builder, value)
        return cls(array, view.address, list(view.shape), list(view.strides))

    def reverse(self, axis: int, when: Word) -> None:
        stride = self.strides[axis]
        self.start += when.choose((self.sizes[axis] - 1) * stride, 0)
        self.strides[axis] = when.choose(-stride, stride)

    def swap(self, axis: int, when: Word) -> None:
        """With the next axis."""
        for words in (self.sizes, self.strides):
            outer, inner = words[axis : axis + 2]
            words[axis : axis + 2] = when.choose(inner, outer), when.choose(outer, inner)

    def value(self) -> Value:
        self.array.data = self.start.pointer(self.array.data.type)
        self.array.shape, self.array.strides = (
            cgutils.pack_array(self.start.builder, [each.value for each in words])
            for words in (self.sizes, self.strides)
        )
        return self.array._getvalue()


def _runs_backwards(builder: Builder, strides: list[Word]) -> Word:
    return any_of(builder, (s < 0 for s in strides)) & all_of(builder, (s <= 0 for s in strides))


def _belongs_further_in(builder: Builder, operands: list[_Operand], axis: int) -> Word:
    """An operand that repeats its items along either axis has no say. An axis of one item goes outwards."""
    pairs = [(abs(each.strides[axis]), abs(each.strides[axis + 1])) for each in operands]
    is_for = any_of(builder, ((outer > 0) & (outer < inner) for outer, inner in pairs))
    is_against = any_of(builder, ((inner > 0) & (inner <= outer) for outer, inner in pairs))
    outer_size, inner_size = operands[0].sizes[axis : axis + 2]
    return inner_size.equals(1) | (outer_size.differs(1) & is_for & ~is_against)


def _rearranged(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
    given = signature.return_type
    is_tuple = isinstance(given, types.BaseTuple)
    kinds, values = (given, cgutils.unpack_tuple(builder, args[0])) if is_tuple else ([given], list(args))
    places = [at for at, kind in enumerate(kinds) if getattr(kind, "ndim", 0)]
    operands = [_Operand.of(context, builder, kinds[at], values[at]) for at in places]
    axes = range(kinds[places[0]].ndim)
    for axis in axes:
        backwards = _runs_backwards(builder, [each.strides[axis] for each in operands])
        for each in operands:
            each.reverse(axis, backwards)
    # An insertion sort: each axis in turn moves outwards as far as it should.
    for axis in (before for last in axes for before in reversed(range(last))):
        swapped = _belongs_further_in(builder, operands, axis)
        for each in operands:
            each.swap(axis, swapped)
    for at, each in zip(places, operands, strict=True):
        values[at] = each.value()
    whole = context.make_tuple(builder, given, values) if is_tuple else values[0]
    return impl_ret_borrowed(context, builder, given, whole)


@intrinsic(prefer_literal=True)
def _in_memory_order(typing_context: Typing, operands: Type) -> Intrinsic:
    return operands(operands), _rearranged


def _goes_by_rows(kind: Type) -> bool:
    if type(kind) is not types.NumpyNdIterType:
        return False
    forms = {(each.ndim, each.layout) for each in kind.arrays if getattr(each, "ndim", 0)}
    return len(forms) == 1 and forms.pop()[1] == "A"


def _rearrange(state: State) -> bool:
    iterators = {name for name, kind in state.typemap.items() if _goes_by_rows(kind)}
    if not iterators or state.func_id.modname.startswith(("numba.np.", "kshim.")):
        return False
    code, changed = read_code(state.func_ir.blocks, state.typemap), False
    for block in state.func_ir.blocks.values():
        for statement in list(block.body):
            call = expression(statement, "call")
            is_iterator = call and statement.target.name in iterators
            if is_iterator and call.args and code.global_value(call.func.name) is np.nditer:
                emit = Emitter.of(state, statement.target)
                call.args = [emit.call(_in_memory_order, call.args)]
                insert(block, statement, before=emit.body)
                changed = True
    return changed


# The body of a parallel loop comes by here as a function of its own.
CURES = (Pass("numba.core.typed_passes:IRLegalization", _rearrange),)
