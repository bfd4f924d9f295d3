"""`is` tells whether two compiled functions are the same one.

Numba has no `==` for them, and so always says False.

Before::

    False                       # written as: activation is relu

After::

    address(activation) == address(relu)

Strings, views and the types of numbers are left to Numba, since compiled code does not know which Python
object such a value was.
"""

import operator
from typing import Any

from numba.core import types

from kshim.core.cures import Pass
from kshim.rules.numba.support.retyping import operands_of, operations


def _run(state: Any) -> bool:
    changed = False
    for block, statement in list(operations(state.func_ir, operator.is_, operator.is_not)):
        kinds = [state.typemap.get(each.name) for each in operands_of(statement.value)]
        are_others = all(isinstance(kind, types.Dispatcher) for kind in kinds) and kinds[0] != kinds[1]
        if not are_others and all(isinstance(kind, types.Dispatcher | types.FunctionType) for kind in kinds):
            from kshim.rules.numba.language.exact_identity_tests.comparisons import replace

            replace(state, block, statement)
            changed = True
    return changed


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _run, "after"),)
