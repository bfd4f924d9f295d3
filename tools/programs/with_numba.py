"""The names that a program is compiled with. `without_numba` has the same names for the interpreter."""

from numba import carray, cfunc, guvectorize, literal_unroll, njit, prange, stencil, types, vectorize
from numba.experimental import jitclass, structref
from numba.extending import intrinsic, overload, register_jitable
from numba.typed import Dict, List

__all__ = [
    "Cell",
    "Dict",
    "List",
    "carray",
    "cfunc",
    "guvectorize",
    "jitclass",
    "literal_unroll",
    "njit",
    "overload",
    "pointer_to",
    "prange",
    "register_jitable",
    "stencil",
    "types",
    "vectorize",
]


class Cell(structref.StructRefProxy):
    pass


@structref.register
class CellType(types.StructRef):
    def preprocess_fields(self, fields):
        return tuple((name, types.unliteral(kind)) for name, kind in fields)


structref.define_proxy(Cell, CellType, ["size", "count"])


@intrinsic
def pointer_to(typing_context, address):
    def generate(context, builder, signature, arguments):
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate
