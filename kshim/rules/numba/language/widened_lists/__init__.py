"""A float that is stored in `[0] * n` keeps its fraction, or raises an error.

Numba makes a list of floats if one is appended, but truncates one that is assigned to an item.

Before::

    totals = [0] * n
    totals[i] += 0.5        # stays 0
    mean = totals[0] / n

After::

    totals = [0.0] * n
    totals[i] += 0.5
    mean = totals[0] / n

The list becomes one of floats only where nothing can tell: it stays within the function, holds small counts
at most, and each item that is read goes into floats or through `int()`. Any other list that the function
makes keeps its type, and a store that would lose a fraction raises `ValueError` with its line. A list whose
items serve as subscripts or are rounded, or that is handed to other code, may mean to truncate, and is left
alone.

To avoid it: Start the list with floats.
"""

from typing import Any

from numba.core import ir, types

from kshim.core.cures import Pass
from kshim.ir.hints import Block, State, Stmt, TypeMap, Var
from kshim.ir.numba.callees import define_before, statements_of
from kshim.rules.numba.support.lowerings import plain_type
from kshim.rules.numba.support.retyping import INFERENCE, call_before
from kshim.rules.numba.support.uses import STORES, Uses

ID = "widened-lists"
GROUP = "conformance"
AFTER = {"fractional-powers": "a power that has become a float may be stored in a list"}


def _may_truncate(statement: Stmt, typemap: TypeMap) -> bool:
    kind = typemap.get(statement.target.name) if isinstance(statement, STORES) else None
    if not (isinstance(kind, types.List) and isinstance(kind.dtype, types.Integer)):
        return False
    return isinstance(plain_type(typemap.get(statement.value.name)), types.Float)


def _widen(uses: Uses, block: Block, statement: Stmt) -> None:
    """The statement is a display or a call of `append`, and its integers are constants."""

    def as_float(item: Var) -> Any:
        if not isinstance(kind := uses.type(item), types.IntegerLiteral):
            return item
        return define_before(uses.func_ir, block, statement, ir.Const(float(kind.literal_value), item.loc))

    key = "items" if statement.value.op == "build_list" else "args"
    statement.value._kws[key] = list(map(as_float, statement.value._kws[key]))


def _check(state: State, block: Block, store: Any) -> None:
    from kshim.rules.numba.language.widened_lists.check import whole

    message = (
        f"line {store.loc.line} of {state.func_id.func_qualname} stores a fraction in a list of integers, "
        "which would lose it. Make the list of floats, as in [0.0] * n, or store int(value)."
    )
    given = (
        store.value,
        store.target,
        define_before(state.func_ir, block, store, ir.Const(message, store.loc)),
    )
    store.value = call_before(state.func_ir, block, store, whole, list(given))


def _edit(state: State) -> bool:
    stores = {id(each) for each in statements_of(state.func_ir) if _may_truncate(each, state.typemap)}
    if not stores or state.func_id.modname.startswith("numba."):
        return False
    from kshim.rules.numba.language.widened_lists.families import families

    uses, widened, checked = Uses(state), set[int](), set[int]()
    for family in families(uses):
        own = stores.intersection(map(id, family.statements))
        if own and family.can_hold_floats():
            widened.update(map(id, family.fillers))
        elif own and family.fillers and not family.may_mean_to_truncate():
            checked |= own
    for block in state.func_ir.blocks.values():
        for statement in list(block.body):
            if id(statement) in widened:
                _widen(uses, block, statement)
            elif id(statement) in checked:
                _check(state, block, statement)
    return bool(widened or checked)


CURES = (Pass(INFERENCE, _edit, "after", retypes=True),)
