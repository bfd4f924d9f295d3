"""A division of Python numbers by zero raises `ZeroDivisionError` in a `prange`, as it does outside.

Numba compiles the body of a parallel loop with NumPy's rules, so the result is infinite, NaN or 0. Programs
may rely on that and throw the result away, so the rule is off until enabled.

Before::

    for i in prange(n):
        out[i] = 6.0 / (i - 5)

After::

    for i in prange(n):
        failed |= i - 5 == 0
        out[i] = 6.0 / (i - 5)
    if failed: raise ZeroDivisionError

The loop gets no further exit, so it is still vectorised. NumPy's result is right for an item of an array, so
both operands must come from constants, loop indices, sizes, `int`, `float` or `math`. An argument may be
NumPy's number too. It counts only in `//` and `%` of integers, where NumPy's 0 means nothing.

To avoid it: Test the divisor yourself, or divide in a serial loop.
"""

from numba import prange
from numba.core.cpu import CPUContext

from kshim.core.cures import Pass
from kshim.ir.hints import Descriptor, Func, Lower, State, Value
from kshim.ir.notes import Note
from kshim.ir.numba.callees import calls_to
from kshim.rules.wrapping import around

ID = "parallel-zero-division"
GROUP = "opt-in"
BY_RELEASE = True
SAW_ZERO = Note[Value]("saw_zero")
"""On an LLVM function: where it keeps whether a divisor was zero."""


def _run(state: State) -> bool:
    is_parallel = state.flags.auto_parallel.enabled and type(state.targetctx) is CPUContext
    if not (is_parallel and state.flags.error_model == "python" and any(calls_to(state.func_ir, prange))):
        return False
    from kshim.rules.numba.parallel.parallel_zero_division.divisions import watch

    return watch(state)


def _raising_at_the_end(self: Lower, fndesc: Descriptor, *, original: Func) -> None:
    original(self, fndesc)
    if self.function in SAW_ZERO:
        from kshim.rules.numba.parallel.parallel_zero_division.flags import raise_before_returns

        raise_before_returns(self.context, self.builder)


CURES = (
    Pass("numba.core.typed_passes:NopythonTypeInference", _run, "after", guards=True),
    around("numba.core.lowering:BaseLower.lower_normal_function", _raising_at_the_end),
)
