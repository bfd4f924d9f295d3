"""A variable that an inner function assigns is read and written where the source says.

Trigger: an inner function declares a variable `nonlocal`. Numba reads the variable where its value is used,
not where it is named. It also loses the assignment beside a comprehension, or beside another assignment.

Before::

    t = tick()                 # written as: k + tick()
    return k + t

After::

    s = k
    return s + tick()

That is Python's order. Variables that inner functions only read are compiled as before.
"""

import dis
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

from numba.core import ir

from kshim.core import journal
from kshim.core.cures import Patch

RULE = "ordered-nonlocals"


@lru_cache(maxsize=256)
def _assigned_within(code: CodeType) -> frozenset[str]:
    """The variables of this function, or of one round it, that its inner functions assign."""
    names: set[str] = set()
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        stored = {step.argval for step in dis.get_instructions(inner) if step.opname == "STORE_DEREF"}
        names |= (stored | _assigned_within(inner)) & set(inner.co_freevars)
    return frozenset(names)


def _wrap_load(original: Callable[..., None]) -> Callable[..., None]:
    def load(self: Any, inst: Any, res: str) -> None:
        original(self, inst, res)
        statement, assigner = self.current_block.body[-1], self.assigner
        copy, source = statement.target.name, statement.value
        if isinstance(source, ir.Var) and source.name in _assigned_within(self.func_id.code):
            # Numba would use the variable itself for the copy until it sees an assignment in this function.
            assigner.dest_to_src.pop(copy, None)
            assigner.src_invalidate[source.name] = [
                n for n in assigner.src_invalidate[source.name] if n != copy
            ]
            journal.fired(RULE, f"{source.name} is read on line {statement.loc.line}")

    return load


def _nonlocal_stores(func_ir: Any, block: Any) -> list[Any]:
    free = func_ir.func_id.code.co_freevars
    return [s for s in block.find_insts(ir.Assign) if s.target.name.partition(".")[0] in free] if free else []


def _wrap_removal(original: Callable[..., bool]) -> Callable[..., bool]:
    def remove_dead_block(block: Any, lives: set[str], *args: Any) -> bool:
        *_, func_ir, _ = args
        for store in _nonlocal_stores(func_ir, block):
            lives.add(store.target.name)
            journal.fired(RULE, f"the assignment on line {store.loc.line} is kept")
        return original(block, lives, *args)

    return remove_dead_block


def _wrap_inner_function(original: Callable[[Any, CodeType], Any]) -> Callable[[Any, CodeType], Any]:
    def get_ir_of_code(glbls: Any, fcode: CodeType) -> Any:
        func_ir = original(glbls, fcode)
        for block in func_ir.blocks.values():
            for store in _nonlocal_stores(func_ir, block):
                name, _, version = store.target.name.partition(".")
                if version:
                    # Inlining ties only the plain name to the outer variable.
                    position = next(i for i, other in enumerate(block.body) if other is store)
                    block.body.insert(
                        position + 1, ir.Assign(store.target, block.scope.get_exact(name), store.loc)
                    )
                    journal.fired(RULE, f"the assignment on line {store.loc.line} is kept")
        return func_ir

    return get_ir_of_code


_REMOVAL = ("block", "lives", "call_table", "arg_aliases", "alias_map", "alias_set", "func_ir", "typemap")
CURES = (
    Patch("numba.core.interpreter:Interpreter.op_LOAD_DEREF", ("self", "inst", "res"), _wrap_load),
    Patch("numba.core.ir_utils:remove_dead_block", _REMOVAL, _wrap_removal),
    Patch("numba.core.inline_closurecall:get_ir_of_code", ("glbls", "fcode"), _wrap_inner_function),
)
