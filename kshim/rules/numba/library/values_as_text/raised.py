"""Keep the text of an exception a constant.

Numba never frees the arguments of an exception that compiled code catches. Its text for a float is a
constant, and the real one would be one more block each time. So `raise ValueError(str(x))` keeps Numba's,
also where the text gets there through variables, or through a helper that only raises it.
"""

from collections.abc import Iterator
from typing import Any

from numba.core import compiler, ir, types

from kshim.ir.numba.callees import readers_in, statements_of
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.support import derived

_ALLOCATED = (types.Float, types.Complex, types.BaseTuple, types.List, types.Set)


def _numbas_text(state: Any, code: Code, statement: Any) -> str | None:
    call = expression(statement, "call")
    if not (
        call and len(call.args) == 1 and any(code.global_value(call.func.name) is f for f in (str, repr))
    ):
        return None
    kind = code.type(call.args[0].name)
    has_own = any(state.typingctx.resolve_getattr(kind, name) for name in ("__str__", "__repr__"))
    return f"<object type:{kind}>" if isinstance(kind, _ALLOCATED) and not has_own else None


def _twinned(state: Any, code: Code, statement: Any, twins: dict[str, Any]) -> list[Any]:
    """A variable's twin has the same value, or Numba's text in the place of the real one."""
    if not (isinstance(statement, ir.Assign) and statement.target.name in twins):
        return [statement]
    emit, value = Emitter.of(state, statement.target), statement.target
    if text := _numbas_text(state, code, statement):
        value = emit.assign(ir.Const(text, statement.loc), types.unicode_type)
    elif isinstance(statement.value, ir.Var):
        value = twins.get(statement.value.name, value)
    return [statement, *emit.body, ir.Assign(value, twins[statement.target.name], statement.loc)]


def _only_raised(helper: Any) -> set[int | str]:
    """The places and names of the parameters that serve only as arguments of exceptions."""
    statements = statements_of(compiler.run_frontend(helper.py_func))
    readers, errors = readers_in(statements), {s.exception for s in statements if isinstance(s, ir.Raise)}
    parameters = [s for s in statements if isinstance(s, ir.Assign) and isinstance(s.value, ir.Arg)]
    return {
        key
        for each in parameters
        if all(expression(s, "call") and s.target in errors for s in readers[each.target.name])
        for key in (each.value.index, each.value.name)
    }


def _raised_by_helpers(code: Code, texts: set[str]) -> Iterator[tuple[Any, int | str, Any]]:
    for call in filter(None, (expression(each, "call") for each in code.statements)):
        given = [(key, v) for key, v in (*enumerate(call.args), *call.kws) if v.name in texts]
        if given and isinstance(helper := code.type(call.func.name), types.Dispatcher):
            raised = _only_raised(helper.dispatcher)
            yield from ((call, key, variable) for key, variable in given if key in raised)


def keep_constants(state: Any) -> bool:
    blocks = state.func_ir.blocks
    if not any(isinstance(k, types.Function) and k.typing_key in (str, repr) for k in state.typemap.values()):
        return False
    code = Code(blocks, state.typemap)
    copies = derived.edges(code, lambda each: [each.value.name] if isinstance(each.value, ir.Var) else [])
    texts = derived.reached(copies, [s.target.name for s in code.statements if _numbas_text(state, code, s)])
    raises = [s for block in blocks.values() for s in block.find_insts((ir.DynamicRaise, ir.DynamicTryRaise))]
    passed = list(_raised_by_helpers(code, texts))
    raised = {v.name: v for each in raises for v in each.exc_args or () if isinstance(v, ir.Var)}
    raised |= {variable.name: variable for _, _, variable in passed}
    if not raised:
        return False
    sources = {
        n: [s.value.name for s in found if isinstance(s.value, ir.Var)]
        for n, found in code.definitions.items()
    }
    on_the_way = texts & derived.reached(sources, raised)
    if state.func_ir.is_generator:
        # Its type has a place for each variable that lasts over a `yield`, and none for a twin.
        on_the_way -= set(state.func_ir.generator_info.state_vars)
    emit = Emitter.of(state, next(iter(raised.values())))
    twins = {name: emit.variable(state.typemap[name]) for name in sorted(on_the_way)}
    for block in blocks.values():
        block.body = [new for old in block.body for new in _twinned(state, code, old, twins)]
    for each in raises if twins else ():
        each.exc_args = tuple(
            twins.get(v.name, v) if isinstance(v, ir.Var) else v for v in each.exc_args or ()
        )
    for call, key, variable in passed:
        twin = twins.get(variable.name, variable)
        call.args = [twin if at == key else each for at, each in enumerate(call.args)]
        call.kws = [(name, twin if name == key else each) for name, each in call.kws]
    return bool(twins)
