"""The pass of `values-as-text`, which stands apart so that the rule is loaded only for a call of `str`.

Numba never frees the arguments of an exception that compiled code catches. Its text for a float is a
constant, and the real one would be one more block each time. So `raise ValueError(str(x))` keeps Numba's.
"""

from typing import Any

from numba.core import ir, types

from kshim.core.cures import Pass
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter

_ALLOCATED = (types.Float, types.Complex, types.BaseTuple, types.List, types.Set)


def _numbas_text(state: Any, code: Code, argument: Any) -> str | None:
    call = isinstance(argument, ir.Var) and expression(code.definition(argument.name), "call")
    if not (
        call and len(call.args) == 1 and any(code.global_value(call.func.name) is f for f in (str, repr))
    ):
        return None
    kind = code.type(call.args[0].name)
    has_own = any(state.typingctx.resolve_getattr(kind, name) for name in ("__str__", "__repr__"))
    return f"<object type:{kind}>" if isinstance(kind, _ALLOCATED) and not has_own else None


def _keep_constants(state: Any) -> bool:
    code, changed = None, False
    for block in state.func_ir.blocks.values():
        for statement in list(block.find_insts((ir.DynamicRaise, ir.DynamicTryRaise))):
            code, arguments = (
                code or Code(state.func_ir.blocks, state.typemap),
                list(statement.exc_args or ()),
            )
            for at, argument in enumerate(arguments):
                if text := _numbas_text(state, code, argument):
                    emit = Emitter.of(state, argument)
                    arguments[at] = emit.assign(ir.Const(text, argument.loc), types.unicode_type)
                    statement.exc_args, changed = tuple(arguments), True
                    block.body[:0] = emit.body
    return changed


CURES = (Pass("numba.core.typed_passes:IRLegalization", _keep_constants),)
