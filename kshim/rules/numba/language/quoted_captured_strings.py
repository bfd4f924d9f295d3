"""A string that an inner function captures, or has as a default, survives passing the function on.

Numba writes such constants into source code without quotes, and runs it.

Before::

    tag = 42                    # written as: tag = "42"
    filter(lambda s: s != tag, names)

After::

    tag = "42"
    filter(lambda s: s != tag, names)

To avoid it: Write the string inside the inner function.
"""

from copy import copy

from numba.core import ir

from kshim.core import journal
from kshim.ir.hints import Expr, Func, FuncIR, Var
from kshim.rules.wrapping import around

ID = "quoted-captured-strings"
GROUP = "miscompilation"


def _convert_code_obj_to_function(code_obj: Expr, caller_ir: FuncIR, *, original: Func) -> object:
    def quoted_definition(variable: Var | str) -> Expr:
        found = caller_ir.get_definition(variable)
        if not (isinstance(found, ir.Const) and isinstance(found.value, str)):
            return found
        journal.fired(ID, code_obj.code.co_name, at=found.loc)
        return ir.Const(repr(found.value), found.loc)

    quoting = copy(caller_ir)
    quoting.get_definition = quoted_definition
    return original(code_obj, quoting)


CURES = (around("numba.core.untyped_passes:convert_code_obj_to_function", _convert_code_obj_to_function),)
