"""`is` tells whether two jitclass instances, struct references or typed dictionaries are one object.

Numba falls back on `==` for two dictionaries. It says False where there is no `==`, or where only one side is
optional, and it refuses two jitclass instances.

Before::

    a == b                      # written as: a is b

After::

    address(a) == address(b)

Either side may be optional, as the links of a list or a tree are. An instance that the interpreter passes in
and gets back, as from `return self`, is the same object there too. Other returned objects are new ones.

To avoid it: Give each object a number of its own, and compare those.
"""

import operator

from numba.core import types

from kshim.core.cures import Pass
from kshim.ir.hints import State, Type
from kshim.rules.numba.language.object_identity import boxes
from kshim.rules.numba.support.retyping import operands_of, operations

ID = "object-identity"
GROUP = "conformance"


def _is_an_object(kind: Type) -> bool:
    if isinstance(kind, types.Optional):
        return _is_an_object(kind.type)
    if isinstance(kind, types.DeferredType):
        return _is_an_object(kind.get())
    return isinstance(kind, types.ClassInstanceType | types.StructRef | types.DictType)


def _run(state: State) -> bool:
    found = [
        (block, statement)
        for block, statement in operations(state.func_ir, operator.is_, operator.is_not)
        if all(_is_an_object(state.typemap.get(each.name)) for each in operands_of(statement.value))
    ]
    for block, statement in found:
        from kshim.rules.numba.language.object_identity.addresses import compare

        compare(state, block, statement)
    return bool(found)


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _run, "after"), *boxes.PATCHES)
