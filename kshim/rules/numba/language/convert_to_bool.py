"""`not not x` is True or False.

Since 3.13, Python compiles a double negation to the single instruction `TO_BOOL`, which Numba skips.

Before::

    count += x

After::

    count += bool(x)

Where the value goes straight to a branch or to `not`, nothing is lost, and the code is left alone.

To avoid it: Write `bool(x)`.
"""

import dis
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import ir, types
from numba.extending import overload

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.hints import ByteCodeStep, Func, Interpreter, Type

ID = "convert-to-bool"
GROUP = "miscompilation"
BY_RELEASE = False
_PADDING = ("EXTENDED_ARG", "NOP", "CACHE")
_TESTS_TRUTH = ("POP_JUMP_IF_TRUE", "POP_JUMP_IF_FALSE", "UNARY_NOT")


def _truth(value: Any) -> bool:
    return bool(value)


@overload(_truth, strict=False)
def _compiled_truth(value: Type) -> Func | None:
    if not isinstance(value, types.Optional):
        return lambda value: bool(value)
    # Numba has no `bool` of a value that may be None. A declared signature takes the value out.
    of_value = njit(types.boolean(value.type))(lambda value: bool(value))
    return lambda value: value is not None and of_value(value)


def _is_used_as_a_value(bytecode: Any, inst: ByteCodeStep) -> bool:
    following = bytecode[inst.next]
    while following.opname in _PADDING:
        following = bytecode[following.next]
    return following.opname not in _TESTS_TRUTH


def _wrap(original: Func) -> Callable[[Any, Any, Any], Any]:
    def dispatch(self: Interpreter, inst: ByteCodeStep, kws: Any) -> Any:
        if inst.opname != "TO_BOOL" or not _is_used_as_a_value(self.bytecode, inst):
            return original(self, inst, kws)
        self.store(ir.Global("truth", _truth, self.loc), f"{kws['res']}_bool")
        call = ir.Expr.call(self.get(f"{kws['res']}_bool"), [self.get(kws["val"])], (), self.loc)
        self.store(call, kws["res"])
        return journal.fired(ID, f"the double negation on line {self.loc.line}", at=self.loc)

    return dispatch if "TO_BOOL" in dis.opmap else original


CURES = (Patch("numba.core.interpreter:Interpreter._dispatch", ("self", "inst", "kws"), _wrap),)
