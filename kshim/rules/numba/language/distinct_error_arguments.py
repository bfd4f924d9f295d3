"""An exception whose arguments are variables arrives with its own arguments.

Numba names the code that converts them after their layout in memory alone. So all the messages of one program
that are constants in variables come out as the first, and an unsigned integer may come out as a signed one.
When it inlines a function, it also forgets to rename these variables.

Before::

    text = "too high"
    raise ValueError(text)      # "too low", from another `raise`

After::

    text = "too high"
    raise ValueError(text)      # "too high"

To avoid it: Write the message in the `raise` statement itself.
"""

from typing import Any
from zlib import crc32

from llvmlite import ir as llvm
from numba.core import ir, ir_utils

from kshim.core import journal
from kshim.ir.hints import Func, Stmt
from kshim.rules.wrapping import around

ID = "distinct-error-arguments"
GROUP = "miscompilation"


def _named_by_types(self: Any, module: Any, st_type: Any, nb_types: Any, *, original: Func) -> object:
    journal.fired(ID)
    # A last field of no bytes changes the name of a layout, and nothing else.
    mark = llvm.ArrayType(llvm.LiteralStructType([]), crc32(str(nb_types).encode()))
    return original(self, module, llvm.LiteralStructType([*st_type.elements, mark]), nb_types)


def _visiting_arguments(stmt: Stmt, callback: Any, cbdata: Any, *, original: Func) -> None:
    if type(stmt) not in (ir.DynamicRaise, ir.DynamicTryRaise):
        return original(stmt, callback, cbdata)
    stmt.exc_args = [ir_utils.visit_vars_inner(each, callback, cbdata) for each in stmt.exc_args]
    return None


CURES = (
    around("numba.core.callconv:CPUCallConv.emit_unwrap_dynamic_exception_fn", _named_by_types),
    around("numba.core.ir_utils:visit_vars_stmt", _visiting_arguments),
)
