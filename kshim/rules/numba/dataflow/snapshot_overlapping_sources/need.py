"""Whether a source may lie on its target, as far as can be told before the call."""

from numba.core import types

from kshim.ir.numba.aliasing import Aliases, Overlap
from kshim.ir.numba.views import Views
from kshim.memory.generated import on_host
from kshim.memory.routines import Walk


def may_meet(
    aliases: Aliases, views: Views, source: str, target: str, walk: Walk, is_index: bool = False
) -> bool:
    """The source may be a tuple, which then stands for its arrays."""
    kind, written = aliases.code.type(source), aliases.code.type(target)
    arrays = [*filter(on_host, kind if isinstance(kind, types.BaseTuple) else [kind])]
    overlap = aliases.overlap(source, target) if arrays and on_host(written) else Overlap.NONE
    if overlap is Overlap.CALLER:
        # Nobody passes the bytes of an array as its mask, or the bytes of floats as their indices.
        masks = all(array.dtype == types.boolean for array in arrays) and written.dtype != types.boolean
        if masks or (is_index and isinstance(written.dtype, types.Float | types.Complex)):
            return False
    if overlap is Overlap.NONE or walk is Walk.ANY:
        return overlap is not Overlap.NONE
    return not (views.same(source, target) or views.in_step(source, target, walk is Walk.ORDERED))
