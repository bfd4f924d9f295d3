"""An array whose address is compiled into a function is not freed while that function can run.

Numba copies a constant array into the code only if it is contiguous and at most a megabyte. Of any other it
keeps just the address, so a table that an overload or an intrinsic computes is freed at once.

Before::

    code = address of table

After::

    code = address of table; keep table

The array is kept as long as the function, or any that was linked with it.

To avoid it: Keep a reference to the array, in a global for example.
"""

from kshim.core import journal
from kshim.ir.hints import Array, Builder, Context, Func, Type
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "kept-constant-arrays"
GROUP = "miscompilation"
_kept = Note[list[object]]("arrays")


def _make_constant_array(self: Context, builder: Builder, typ: Type, ary: Array, *, original: Func) -> object:
    constant = original(self, builder, typ, ary)
    if f"numba.dynamic.globals.{id(ary):x}" in builder.module.globals:
        journal.fired(ID)
        _kept.ensure(self.active_code_library, list).append(ary)
    return constant


CURES = (around("numba.core.base:BaseContext.make_constant_array", _make_constant_array),)
