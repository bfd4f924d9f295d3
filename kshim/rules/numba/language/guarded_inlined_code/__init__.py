"""An exception in inlined code stops that code, and reaches the enclosing `try`.

Numba inlines inner functions, functions with `inline="always"` and, before Python 3.12, comprehensions. It
asks for an exception only at the end of their code. So they go on after a call that has failed, and their own
`raise` misses the handler.

Before::

    try:
        value = parse(text)     # raises, in an inner function
        table[key] = value      # stores zero
    except Exception: ...

After::

    try:
        value = parse(text)
        if not has_raised(): table[key] = value
    except Exception: ...

Under `parallel=True` only a `raise` is led to the handler, since a test would keep loops from being fused.
The same goes for inlined code with a `literal_unroll`, or with more than 48 calls and stores. An inlined
overload is not covered.

To avoid it: Inside `try`, call functions that are compiled on their own and not inlined.
"""

from typing import Any

from kshim.core import journal
from kshim.ir.hints import Block, Blocks, Func, FuncIR, Lower, Stmt, Var
from kshim.rules.numba.support.try_blocks import KEEPS_ARGUMENTS, handler_of
from kshim.rules.wrapping import around

ID = "guarded-inlined-code"
GROUP = "miscompilation"


def _guard(
    func_ir: FuncIR, call: Stmt, rest: list[Stmt], inlined: Blocks, renamed: dict[str, Var]
) -> list[tuple[int, Any]]:
    from kshim.rules.numba.language.guarded_inlined_code.checks import guard

    if added := guard(func_ir, call, rest, inlined, {each.name for each in renamed.values()}):
        journal.fired(ID, at=call.loc)
    return added


def _of_closure(
    func_ir: FuncIR, glbls: Any, block: Block, i: int, *args: Any, original: Func, **kws: Any
) -> object:
    # Further arguments hold the types, once the function has them.
    is_guarded = len(args) <= 1 and not kws.get("typingctx") and handler_of(block) is not None
    call, *rest = block.body[i:]
    result = original(func_ir, glbls, block, i, *args, **kws)
    added = _guard(func_ir, call, rest, *result) if is_guarded else []
    if (waiting := kws.get("work_list")) is not None:
        waiting += added
    return result


def _of_function(
    self: Any, caller_ir: FuncIR, block: Block, i: int, *args: object, original: Func, **kws: object
) -> object:
    is_guarded = not self._permit_update_type_and_call_maps and handler_of(block) is not None
    call, *rest = block.body[i:]
    result = original(self, caller_ir, block, i, *args, **kws)
    if is_guarded:
        result[3].extend(_guard(caller_ir, call, rest, *result[1:3]))
    return result


def _with_arguments(self: Lower, inst: Stmt, *, original: Func) -> None:
    """Numba drops the arguments of an exception inside `try`, though a `finally` passes it on."""
    if not KEEPS_ARGUMENTS.get(inst.loc):
        return original(self, inst)
    self.lower_dynamic_raise(inst)
    self.builder.remove(self.builder.block.terminator)
    return None


_MODULE = "numba.core.inline_closurecall"
CURES = (
    around(f"{_MODULE}:inline_closure_call", _of_closure, ("func_ir", "glbls", "block", "i", "callee")),
    around(f"{_MODULE}:InlineWorker.inline_ir", _of_function),
    around("numba.core.lowering:Lower.lower_try_dynamic_raise", _with_arguments),
)
