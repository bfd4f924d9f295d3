"""In a kernel, a reshaped view has the right strides but its source's layout, which indexing believes."""

from contextvars import ContextVar
from typing import Any

from numba.core.errors import NumbaError

from kshim.core import journal
from kshim.ir.hints import Array, Func, Launcher, Typing
from kshim.rules.numba_cuda.stride_aware_indexing.views import RULE
from kshim.rules.wrapping import holding

_retyped: ContextVar[list[Any] | None] = ContextVar("retyped", default=None)
"""The arrays whose reshape the running type inference has retyped. None if it may retype none."""


def _is_at_risk(array: Array) -> bool:
    return getattr(array, "layout", None) == "F" and array.ndim > 1


def retype_reshape(self: Launcher, ary: Array, *, original: Func) -> object:
    if not _is_at_risk(ary):
        return original(self, ary)
    from numba.cuda.typing.templates import bound_function, signature

    as_if_c = original(self, ary.copy(layout="C"))

    def resolve(_: Any, array: Array, args: Any, kws: Any) -> Any:
        found = as_if_c.get_call_type(self.context, args, kws)
        if found is None:
            return None
        # A vector keeps its type: numba-cuda refuses at run time to make one of a Fortran-ordered array.
        if (retyped := _retyped.get()) is None or found.return_type.ndim == 1:
            return signature(found.return_type.copy(layout="F"), *found.args)
        retyped.append(array)
        return signature(found.return_type.copy(layout="A"), *found.args)

    return bound_function("array.reshape")(resolve)(self, ary)


def infer_either_way(original: Func) -> Func:
    """A function that needs the view to have the declared layout keeps numba-cuda's own types."""

    def infer(retyped: list[Any] | None, *args: object, **kwargs: object) -> Any:
        with holding(_retyped, retyped):
            return original(*args, **kwargs)

    def type_inference_stage(
        typingctx: Typing, targetctx: Any, interp: Any, *args: Any, **kwargs: Any
    ) -> Any:
        retyped: list[Any] = []
        try:
            result = infer(retyped, typingctx, targetctx, interp, *args, **kwargs)
        except NumbaError:
            if not retyped:
                raise
            result = infer(None, typingctx, targetctx, interp, *args, **kwargs)
            journal.note(RULE, "it needs a reshaped Fortran-ordered array to be contiguous")
        else:
            for array in retyped:
                journal.fired(RULE, f"reshape of {array} follows its strides")
        _report_flattening(interp, result.typemap)
        return result

    return type_inference_stage


def _report_flattening(function: Any, types: Any) -> None:
    """numba-cuda raises for it at run time, which only ends the thread unless debug=True."""
    for label, block in function.blocks.items():
        for statement in block.body:
            if getattr(getattr(statement, "value", None), "op", None) != "call":
                continue
            method, result = types.get(statement.value.func.name), types.get(statement.target.name)
            is_reshape = getattr(method, "typing_key", None) == "array.reshape" and _is_at_risk(method.this)
            if is_reshape and getattr(result, "ndim", None) == 1:
                # Only the first block is sure to run.
                tell = journal.problem if label == min(function.blocks) else journal.note
                tell(RULE, "a kernel cannot flatten a Fortran-ordered array; index its .flat")
