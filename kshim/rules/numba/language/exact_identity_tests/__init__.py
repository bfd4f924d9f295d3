"""`is` tells whether two compiled functions are the same one.

Numba has no `==` for them, and so always says False.

Before::

    False                       # written as: activation is relu

After::

    address(activation) == address(relu)

Strings, views and the types of numbers are left to Numba, since compiled code does not know which Python
object such a value was. So is a test of a `FunctionType` value against a named function: that would put the
function's address in the code, which could then not be cached.

To avoid it: Pass a flag that tells the functions apart.
"""

import operator

from numba.core import types

from kshim.core.cures import Pass
from kshim.ir.hints import State
from kshim.rules.numba.support.retyping import operands_of, operations

ID = "exact-identity-tests"
GROUP = "conformance"
AFTER = {"object-identity": "it takes the identity tests that are left"}


def _run(state: State) -> bool:
    changed = False
    for block, statement in list(operations(state.func_ir, operator.is_, operator.is_not)):
        kinds = [state.typemap.get(each.name) for each in operands_of(statement.value)]
        is_the_same = isinstance(kinds[0], types.Dispatcher) and kinds[0] == kinds[1]
        if is_the_same or all(isinstance(kind, types.FunctionType) for kind in kinds):
            from kshim.rules.numba.language.exact_identity_tests.comparisons import replace

            replace(state, block, statement)
            changed = True
    return changed


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _run, "after"),)
