"""An array whose address is compiled into a function is not freed while that function can run.

Numba copies a constant array into the code only if it is contiguous and at most a megabyte. Of any other it
keeps just the address, so a table that an overload or an intrinsic computes is freed at once.

Before::

    code = address of table

After::

    code = address of table; keep table

The array is kept as long as the function, or any that was linked with it.
"""

from collections.abc import Callable
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def make_constant_array(self: Any, builder: Any, typ: Any, ary: Any) -> Any:
        constant = original(self, builder, typ, ary)
        if f"numba.dynamic.globals.{id(ary):x}" in builder.module.globals:
            journal.fired("kept-constant-arrays")
            vars(self.active_code_library).setdefault("kshim_arrays", []).append(ary)
        return constant

    return make_constant_array


CURES = (Patch("numba.core.base:BaseContext.make_constant_array", ("self", "builder", "typ", "ary"), _wrap),)
