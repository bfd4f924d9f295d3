"""An exception in inlined code stops that code, and reaches the `try` that is round the call.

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

from collections.abc import Callable
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.try_blocks import KEEPS_ARGUMENTS, handler_of

ID = "guarded-inlined-code"
GROUP = "miscompilation"
BY_RELEASE = True


def _guard(func_ir: Any, call: Any, rest: list[Any], inlined: Any, renamed: Any) -> list[tuple[int, Any]]:
    from kshim.rules.numba.language.guarded_inlined_code.checks import guard

    if added := guard(func_ir, call, rest, inlined, {each.name for each in renamed.values()}):
        journal.fired(ID, at=call.loc)
    return added


def _of_closure(original: Callable[..., Any]) -> Callable[..., Any]:
    def inline_closure_call(func_ir: Any, glbls: Any, block: Any, i: int, *args: Any, **kws: Any) -> Any:
        # Further arguments hold the types, once the function has them.
        is_guarded = len(args) <= 1 and not kws.get("typingctx") and handler_of(block) is not None
        call, *rest = block.body[i:]
        result = original(func_ir, glbls, block, i, *args, **kws)
        added = _guard(func_ir, call, rest, *result) if is_guarded else []
        if (waiting := kws.get("work_list")) is not None:
            waiting += added
        return result

    return inline_closure_call


def _of_function(original: Callable[..., Any]) -> Callable[..., Any]:
    def inline_ir(self: Any, caller_ir: Any, block: Any, i: int, *args: Any, **kws: Any) -> Any:
        is_guarded = not self._permit_update_type_and_call_maps and handler_of(block) is not None
        call, *rest = block.body[i:]
        result = original(self, caller_ir, block, i, *args, **kws)
        if is_guarded:
            result[3].extend(_guard(caller_ir, call, rest, *result[1:3]))
        return result

    return inline_ir


def _with_arguments(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """Numba drops the arguments of an exception inside `try`, though a `finally` passes it on."""

    def lower_try_dynamic_raise(self: Any, inst: Any) -> None:
        if not KEEPS_ARGUMENTS.get(inst.loc):
            return original(self, inst)
        self.lower_dynamic_raise(inst)
        self.builder.remove(self.builder.block.terminator)
        return None

    return lower_try_dynamic_raise


_MODULE = "numba.core.inline_closurecall"
CURES = (
    Patch(f"{_MODULE}:inline_closure_call", ("func_ir", "glbls", "block", "i", "callee"), _of_closure),
    Patch(f"{_MODULE}:InlineWorker.inline_ir", ("self", "caller_ir", "block", "i"), _of_function),
    Patch("numba.core.lowering:Lower.lower_try_dynamic_raise", ("self", "inst"), _with_arguments),
)
