"""Find the ufuncs that a function calls on values for which it may have no use."""

import numpy as np
from numba.core.unsafe.eh import mark_try_block

from kshim.ir.hints import State, Stmt
from kshim.ir.numba import calls, library
from kshim.ir.numba.code import expression
from kshim.ir.numba.discards import Discards
from kshim.ir.numba.reading import read_code


def ignored_ufuncs(state: State) -> list[object]:
    code = read_code(state.func_ir.blocks, state.typemap)
    called = [(s, code.global_value(s.value.func.name)) for s in code.statements if expression(s, "call")]
    # A handler makes use of the exception itself.
    if any(function is mark_try_block for _, function in called):
        return []
    discards = Discards(code)

    def is_ignored(statement: Stmt) -> bool:
        outputs = getattr(calls.describe(code, statement), "outputs", ())
        return any(map(discards.is_sifted, outputs)) if outputs else discards.may_drop(statement)

    return [function for statement, function in called if _is_users(function) and is_ignored(statement)]


def _is_users(function: object) -> bool:
    return (library.is_ufunc(function) or library.is_gufunc(function)) and not isinstance(function, np.ufunc)
