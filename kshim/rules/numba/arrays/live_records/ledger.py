"""Release the arrays that a function holds for its records, where it leaves with an exception.

Their blocks are listed on the stack, and one loop serves all exits. To release each variable at each exit
would take code, and LLVM's time, in proportion to both numbers.
"""

from llvmlite.ir import ArrayType
from numba.core import cgutils, ir, types

from kshim.ir.hints import LLVMBlock, Lower, Stmt, Value
from kshim.rules.numba.support.error_exits import released_by_rule, returning_blocks


class Ledger:
    def __init__(self, lowerer: Lower, names: set[str]) -> None:
        self._lowerer, self._builder = lowerer, lowerer.builder
        self._places = {name: at for at, name in enumerate(sorted(names))}
        self._exits: list[LLVMBlock] = []
        self._blocks = cgutils.alloca_once(
            self._builder, ArrayType(cgutils.voidptr_t, len(names)), zfill=True
        )

    def follow(self, statement: Stmt, since: int) -> None:
        """For a statement that has been lowered since the function had so many blocks."""
        lowerer, builder = self._lowerer, self._builder
        if released_by_rule(statement):
            self._exits += returning_blocks(builder, since)
        if isinstance(statement, ir.Del) and statement.value in self._places:
            builder.store(cgutils.voidptr_t(None), self._entry(self._places[statement.value]))
        elif isinstance(statement, ir.Assign) and (name := statement.target.name) in self._places:
            ((_, block),) = lowerer.context.nrt.get_meminfos(
                builder, lowerer.typeof(name), lowerer.loadvar(name)
            )
            builder.store(block, self._entry(self._places[name]))

    def close(self) -> None:
        if not self._exits:
            return
        builder, release = self._builder, self._builder.append_basic_block("release")
        with builder.goto_block(release):
            status = builder.phi(builder.function.ftype.return_type)
            with cgutils.for_range(builder, cgutils.intp_t(len(self._places))) as loop:
                block = builder.load(self._entry(loop.index))
                self._lowerer.context.nrt.decref(builder, types.MemInfoPointer(types.voidptr), block)
            builder.ret(status)
        for leaving in self._exits:
            status.add_incoming(leaving.terminator.return_value, leaving)
            with builder.goto_block(leaving):
                builder.remove(leaving.terminator)
                builder.branch(release)

    def _entry(self, place: Value | int) -> Value:
        return cgutils.gep_inbounds(self._builder, self._blocks, 0, place)
