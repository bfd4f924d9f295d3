"""A loop whose index is signed keeps it when it is fused into a loop whose index is not.

`prange(start, stop)` has a signed index. Fused after `np.zeros` or an array expression, it takes over that
loop's unsigned index, and `-i` becomes a huge number.

Before::

    for i in unsigned_range(n):
        out[i] = 0
        out[i] = -i

After::

    for i in unsigned_range(n):
        out[i] = 0
        out[i] = -intp(i)

The loops still fuse, and the first keeps its index. Nothing changes where the index only selects elements, or
where the program may rely on its being unsigned: if it meets a `uint64`, or goes to a helper.

To avoid it: Convert the index before calculating with it: `np.int64(i)`.
"""

from contextvars import ContextVar
from typing import Any

from numba.core import ir_utils, types

from kshim.core import contract, journal
from kshim.ir.hints import EquivSet, Func, FuncIR, Parfor, State, Stmt, TypeMap
from kshim.ir.numba.emit import Emitter
from kshim.rules.wrapping import around, holding

ID = "signed-fused-index"
GROUP = "miscompilation"
_calltypes: ContextVar[Any] = ContextVar("calltypes", default=None)


def _needing_a_sign(index: str, parfor: Parfor, typemap: TypeMap) -> list[Any]:
    """The assignments that read the index and show its sign, unless anything may rely on an unsigned one."""
    from kshim.ir.numba.code import walk
    from kshim.rules.numba.support.index_signs import IndexSign

    sign = IndexSign(index, walk(parfor.loop_body), typemap)
    return [] if sign.relying else sign.showing


def _convert(loops: list[Parfor], statements: list[Stmt], typemap: TypeMap) -> None:
    from kshim.ir.numba.code import all_blocks, walk

    indices, left = {loop.loop_nests[0].index_variable.name for loop in loops}, set(map(id, statements))
    blocks = [block for loop in loops for block in all_blocks(loop.loop_body)]
    blocks += [s.init_block for loop in loops for s in walk(loop.loop_body) if isinstance(s, type(loop))]
    for block in blocks:
        body = []
        for statement in block.body:
            if id(statement) in left:
                left.remove(id(statement))
                index = next(each for each in statement.list_vars() if each.name in indices)
                emit = Emitter(None, typemap, _calltypes.get(), index)
                signed = {index.name: emit.convert(index, types.intp)}
                statement.value = ir_utils.replace_vars_inner(statement.value, signed)
                contract.put_on_trial(ID)
                body += emit.body
            body.append(statement)
        block.body = body


def _run(self: State, *, original: Func) -> None:
    with holding(_calltypes, self.calltypes):
        original(self)


def _try_fuse(
    equiv_set: EquivSet,
    parfor1: Parfor,
    parfor2: Parfor,
    metadata: Any,
    func_ir: FuncIR,
    typemap: TypeMap,
    *,
    original: Func,
) -> object:
    kept, lost = (parfor.loop_nests[0].index_variable.name for parfor in (parfor1, parfor2))
    loses_sign = (typemap[kept], typemap[lost]) == (types.uintp, types.intp)
    at_risk = _needing_a_sign(lost, parfor2, typemap) if loses_sign else []
    fused, report = original(equiv_set, parfor1, parfor2, metadata, func_ir, typemap)
    if fused is not None and at_risk:
        _convert([parfor1, parfor2], at_risk, typemap)
        journal.fired(ID, f"the loop on line {parfor2.loc.line}", at=parfor2.loc)
    return fused, report


CURES = (
    around("numba.parfors.parfor:ParforFusionPass.run", _run),
    around("numba.parfors.parfor:try_fuse", _try_fuse),
)
