"""Save the positions of a generator's dictionary iterators at each `yield`, in a field of its state."""

import ctypes
from collections.abc import Iterator, Sequence

from llvmlite import ir
from numba import _helperlib
from numba.core import cgutils, types

from kshim.core.cures import Pass
from kshim.ir.hints import Func, LowerYield, State, Type, Value
from kshim.rules.wrapping import around

_BYTES = ctypes.CFUNCTYPE(ctypes.c_size_t)(_helperlib.c_helpers["dict_iter_sizeof"])()
_WORDS = -(-_BYTES // ctypes.sizeof(ctypes.c_size_t))
POSITION = ir.ArrayType(cgutils.intp_t, _WORDS)


def positions_in(kind: Type) -> list[list[int]]:
    """For each dictionary iterator within a value, the fields that lead to the pointer to its position."""
    if isinstance(kind, types.DictIteratorType):
        return [[1]]
    if isinstance(kind, types.EnumerateType):
        return [[1, *path] for path in positions_in(kind.source_type)]
    parts = kind.source_types if isinstance(kind, types.ZipType) else kind
    members = enumerate(parts) if isinstance(kind, types.ZipType | types.BaseTuple) else ()
    return [[at, *path] for at, member in members for path in positions_in(member)]


def _room_for(state_types: Sequence[Type]) -> Type | None:
    count = sum(len(positions_in(kind)) for kind in state_types)
    return types.UniTuple(types.UniTuple(types.intp, _WORDS), count) if count else None


def _add_room(state: State) -> bool:
    own = state.return_type
    room = (
        _room_for(own.state_types)
        if isinstance(own, types.Generator) and state.func_ir.is_generator
        else None
    )
    # The position of an iterator that is an argument lies with the caller, who may go on with it.
    if room is None or any(map(positions_in, own.arg_types)):
        return False
    kinds = [*own.state_types, room]
    state.return_type = types.Generator(own.gen_func, own.yield_type, own.arg_types, kinds, own.has_finalizer)
    return True


def _live_positions(point: LowerYield) -> Iterator[tuple[str, list[int], Value]]:
    """Each variable that holds one, the path within it, and the place in the generator's state."""
    # In object mode, a generator has no type.
    *kinds, room = getattr(point.gentype, "state_types", None) or [None]
    if room is None or room != _room_for(kinds):
        return
    live = zip(point.live_var_indices, point.live_vars, strict=True)
    found = [(name, path) for index, name in sorted(live) for path in positions_in(kinds[index])]
    for at, (name, path) in enumerate(found):
        yield name, path, cgutils.gep_inbounds(point.builder, point.gen_state_ptr, 0, len(kinds), at)


def _saving(self: LowerYield, *, original: Func) -> None:
    original(self)
    builder = self.builder
    for name, path, saved in _live_positions(self):
        pointer = builder.extract_value(self.lower.loadvar(name), path)
        with builder.if_then(cgutils.is_not_null(builder, pointer), likely=True):
            builder.store(builder.load(builder.bitcast(pointer, saved.type), align=1), saved)


def _restoring(self: LowerYield, *, original: Func) -> None:
    original(self)
    builder, moved = self.builder, [(cgutils.voidptr_t(None), cgutils.voidptr_t(None))]
    for name, path, saved in _live_positions(self):
        value = self.lower.loadvar(name)
        old = builder.extract_value(value, path)
        new = builder.bitcast(cgutils.alloca_once_value(builder, builder.load(saved)), old.type)
        # Iterators that shared a position still do.
        for other_old, other_new in moved:
            new = builder.select(builder.icmp_unsigned("==", old, other_old), other_new, new)
        moved.append((old, new))
        builder.store(builder.insert_value(value, new, path), self.lower.getvar(name))


CURES = (
    # This is the last pass that decides a generator's state.
    Pass("numba.core.typed_passes:PreLowerStripPhis", _add_room, "after"),
    around("numba.core.generators:LowerYield.lower_yield_suspend", _saving),
    around("numba.core.generators:LowerYield.lower_yield_resume", _restoring),
)
