"""The cures of `ordered-nonlocals`, for Numba's compiler or numba-cuda's copy of it."""

import dis
from functools import lru_cache
from types import CodeType
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.hints import Block, ByteCodeStep, Func, FuncIR, Interpreter
from kshim.ir.numba import nodes
from kshim.rules.wrapping import around


@lru_cache(maxsize=256)
def _assigned_within(code: CodeType) -> frozenset[str]:
    """The variables of this function, or of one round it, that its inner functions assign."""
    names: set[str] = set()
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        stored = {step.argval for step in dis.get_instructions(inner) if step.opname == "STORE_DEREF"}
        names |= (stored | _assigned_within(inner)) & set(inner.co_freevars)
    return frozenset(names)


def _load(self: Interpreter, inst: ByteCodeStep, res: str, *, original: Func, rule: str) -> None:
    original(self, inst, res)
    # From Python 3.13, Numba also comes here for the cell that an inner function gets, which is no copy.
    if inst.opname != "LOAD_DEREF":
        return
    statement, assigner = self.current_block.body[-1], self.assigner
    copy, source = statement.target.name, statement.value
    if isinstance(source, nodes.Var) and source.name in _assigned_within(self.func_id.code):
        # Numba would use the variable itself for the copy until it sees an assignment in this function.
        assigner.dest_to_src.pop(copy, None)
        # Only a later block may use the copy, as after a conditional expression.
        assigner.unused_dests.discard(copy)
        assigner.src_invalidate[source.name] = [n for n in assigner.src_invalidate[source.name] if n != copy]
        journal.fired(rule, f"{source.name} is read on line {statement.loc.line}", at=statement.loc)


def _nonlocal_stores(func_ir: FuncIR, block: Block) -> list[Any]:
    free = func_ir.func_id.code.co_freevars
    return (
        [s for s in block.find_insts(nodes.Assign) if s.target.name.partition(".")[0] in free] if free else []
    )


def _remove_dead_block(block: Block, lives: set[str], *args: Any, original: Func, rule: str) -> bool:
    *_, func_ir, _ = args
    for store in _nonlocal_stores(func_ir, block):
        lives.add(store.target.name)
        journal.fired(rule, f"the assignment on line {store.loc.line} is kept", at=store.loc)
    return original(block, lives, *args)


def _get_ir_of_code(glbls: dict[str, object], fcode: CodeType, *, original: Func, rule: str) -> object:
    func_ir = original(glbls, fcode)
    for block in func_ir.blocks.values():
        for store in _nonlocal_stores(func_ir, block):
            name, _, version = store.target.name.partition(".")
            if version:
                # Inlining ties only the plain name to the outer variable.
                position = next(i for i, other in enumerate(block.body) if other is store)
                block.body.insert(
                    position + 1, type(store)(store.target, block.scope.get_exact(name), store.loc)
                )
                journal.fired(rule, f"the assignment on line {store.loc.line} is kept", at=store.loc)
    return func_ir


def cures(rule: str, compiler: str) -> tuple[Patch, ...]:
    removal = ("block", "lives", "call_table", "arg_aliases", "alias_map", "alias_set", "func_ir", "typemap")
    return (
        around(f"{compiler}.interpreter:Interpreter.op_LOAD_DEREF", _load, rule=rule),
        around(f"{compiler}.ir_utils:remove_dead_block", _remove_dead_block, removal, rule=rule),
        around(f"{compiler}.inline_closurecall:get_ir_of_code", _get_ir_of_code, rule=rule),
    )
