"""A loop whose index is signed keeps it when it is fused into a loop whose index is not.

`prange(start, stop)` has a signed index. Fused after `np.zeros` or an array expression, it takes over that
loop's unsigned index, and `-i` becomes a huge number.

Before::

    for i in unsigned_range(n):
        out[i] = 0
        out[i] = -i

After::

    for i in range(n):
        out[i] = 0
        out[i] = -i

The loops still fuse. Where the index only selects elements, its sign cannot show, and nothing changes.
"""

from collections.abc import Callable
from typing import Any

from numba.core import ir, types

from kshim.core import journal
from kshim.core.cures import Patch


def _sign_shows(index: str, statement: Any, typemap: Any) -> bool:
    if all(variable.name != index for variable in statement.list_vars()):
        return False
    if not isinstance(statement, ir.Assign):
        return False
    value = statement.value
    if getattr(value, "op", None) in ("binop", "inplace_binop"):
        # With a signed operand or a float, the result is the same either way.
        return all(
            v.name == index or not getattr(typemap[v.name], "signed", True) for v in (value.lhs, value.rhs)
        )
    return getattr(value, "op", None) not in ("getitem", "build_tuple")


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def try_fuse(
        equiv_set: Any, parfor1: Any, parfor2: Any, metadata: Any, func_ir: Any, typemap: Any
    ) -> Any:
        kept, lost = (parfor.loop_nests[0].index_variable.name for parfor in (parfor1, parfor2))
        statements = (statement for block in parfor2.loop_body.values() for statement in block.body)
        at_risk = (typemap[kept], typemap[lost]) == (types.uintp, types.intp) and any(
            _sign_shows(lost, statement, typemap) for statement in statements
        )
        fused, report = original(equiv_set, parfor1, parfor2, metadata, func_ir, typemap)
        if fused is not None and at_risk:
            del typemap[kept]
            typemap[kept] = types.intp
            journal.fired("signed-fused-index", f"the loop on line {parfor2.loc.line}", at=parfor2.loc)
        return fused, report

    return try_fuse


CURES = (
    Patch(
        "numba.parfors.parfor:try_fuse",
        ("equiv_set", "parfor1", "parfor2", "metadata", "func_ir", "typemap"),
        _wrap,
    ),
)
