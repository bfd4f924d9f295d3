"""`is` recognises the type of a number, a compiled function, a constant string and a chosen array.

Numba says False whenever the types of the two sides differ, or there is no `==` for them.

Before::

    type(x) is float            # always False
    activation is relu          # always False

After::

    type(x) is float            # True for a float64
    activation is relu          # True if `relu` was passed

Compiled code cannot tell `np.float64` from `float`. So a float64, intp, boolean or complex128 counts as
Python's, unless the same function takes it from an array or from NumPy. A string is identical to a constant
of the same text, unless compiled code has built it. An array that is chosen among several layouts is compared
as Numba compares those of one layout.
"""

import operator
from typing import Any

from numba.core import types

from kshim.core.cures import Pass
from kshim.rules.numba.support.retyping import operands_of, operations

_COVERED = (
    types.NumberClass,
    types.Function,
    types.Dispatcher,
    types.FunctionType,
    types.StringLiteral,
    types.UnicodeType,
    types.Array,
)


def _run(state: Any) -> bool:
    changed = False
    for block, statement in list(operations(state.func_ir, operator.is_, operator.is_not)):
        if all(isinstance(state.typemap.get(each.name), _COVERED) for each in operands_of(statement.value)):
            from kshim.rules.numba.language.exact_identity_tests.comparisons import replace

            changed |= replace(state, block, statement)
    return changed


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _run, "after"),)
