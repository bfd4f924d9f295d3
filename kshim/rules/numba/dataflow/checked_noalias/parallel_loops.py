"""Mark loops as parallel in LLVM IR, as Numba lowers them.

LLVM believes the mark only if every load and store left in the loop is in its access group. So whatever the
plan has not looked at, such as the state of a random generator, takes the mark away again.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from llvmlite import ir as llvm

from kshim.ir.hints import LLVMBlock, LLVMModule, Lower, Stmt
from kshim.rules.numba.dataflow.checked_noalias.accesses import Loop
from kshim.rules.numba.dataflow.checked_noalias.plan import Plan


class _Distinct(llvm.MDValue):
    """A metadata node that is equal to no other. llvmlite has no way to write one."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, module: LLVMModule) -> None:
        super().__init__(module, (), name=str(len(module.metadata)))

    def descr(self, buf: list[str]) -> None:
        buf.append("distinct ")
        super().descr(buf)


@contextmanager
def marking(lowerer: Lower, plan: Plan) -> Iterator[None]:
    """Round the lowering of a function's body."""
    if not plan.parallel:
        yield
        return
    group, lower_inst = _Distinct(lowerer.module), lowerer.lower_inst
    independent = set(map(id, plan.independent))

    def lower_and_mark(statement: Stmt) -> None:
        blocks, block = lowerer.function.blocks, lowerer.builder.block
        known_blocks, known_instructions = len(blocks), len(block.instructions)
        lower_inst(statement)
        if id(statement) in independent:
            later = (instruction for new in blocks[known_blocks:] for instruction in new.instructions)
            for instruction in (*block.instructions[known_instructions:], *later):
                if isinstance(instruction, llvm.LoadInstr | llvm.StoreInstr):
                    instruction.set_metadata("llvm.access.group", group)

    lowerer.lower_inst = lower_and_mark
    yield
    for loop in plan.parallel:
        identity = _Distinct(lowerer.module)
        identity.operands = (identity, lowerer.module.add_metadata(["llvm.loop.parallel_accesses", group]))
        for jump in _jumps_back(lowerer.blkmap, loop):
            jump.set_metadata("llvm.loop", identity)


def _jumps_back(blocks: dict[int, LLVMBlock], loop: Loop) -> Iterator[llvm.Instruction]:
    """One of Numba's blocks becomes several of LLVM's, so the loop is walked again."""
    header = blocks[loop.header]
    seen = {header, *(block for label, block in blocks.items() if label not in loop.labels)}
    waiting = [header]
    while waiting:
        jump = waiting.pop().terminator
        targets = {operand for operand in jump.operands if isinstance(operand, llvm.Block)}
        if isinstance(jump, llvm.SwitchInstr):
            targets = {jump.default, *(block for _, block in jump.cases)}
        if header in targets:
            yield jump
        waiting += targets - seen
        seen |= targets
