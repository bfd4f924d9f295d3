"""For rules that edit statements which Numba has yet to type, or will type again.

If Numba then refuses the code that holds such a statement, the function is compiled without the rule.
"""

from collections.abc import Callable, Iterable
from typing import Any

from kshim.core.cures import Patch
from kshim.ir.numba.callees import statements_of
from kshim.rules.numba.support.retyping import INFERENCE, withdrawn_if_refused


def put_on_trial(rule: str, statement: Any) -> None:
    """The rule needs the cure `in_functions` or `in_loop_bodies`."""
    statement.kshim_edited_by = {rule, *vars(statement).get("kshim_edited_by", ())}


def _trial(rule: str, typed: Callable[[Any], Iterable[Any]]) -> Callable[..., Any]:
    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def infer(first: Any, second: Any, *args: Any) -> Any:
            if not any(rule in vars(each).get("kshim_edited_by", ()) for each in typed(second)):
                return original(first, second, *args)
            with withdrawn_if_refused(rule):
                return original(first, second, *args)

        return infer

    return wrap


def _body_of(parfor: Any) -> Iterable[Any]:
    from kshim.ir.numba.code import walk

    return walk(parfor.loop_body)


def in_functions(rule: str) -> Patch:
    return Patch(INFERENCE, ("self", "state"), _trial(rule, lambda state: statements_of(state.func_ir)))


def in_loop_bodies(rule: str) -> Patch:
    target = "numba.parfors.parfor_lowering:_create_gufunc_for_parfor_body"
    return Patch(target, ("lowerer", "parfor"), _trial(rule, _body_of))
