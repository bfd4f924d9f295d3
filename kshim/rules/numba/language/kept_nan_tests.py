"""A function that tests for NaN or infinity keeps its tests, unless it has asked for `fastmath` itself.

It inherits `fastmath` from the caller that compiles it first. LLVM then drops the tests, and that code serves
every later caller, the interpreter too.

Before::

    @njit(fastmath=True)        # written as: @njit
    def is_missing(x): return math.isnan(x)

After::

    @njit(fastmath={"nsz", "arcp", "contract", "afn", "reassoc"})
    def is_missing(x): return math.isnan(x)

This covers a function whose own code names `isnan`, `isinf`, `isfinite`, or a function such as `np.nansum`.
It does not cover `x != x`.

To avoid it: Give the function that tests for NaN `fastmath=False`.
"""

from types import CodeType
from typing import Any

from numba.core.cpu_options import FastMathOptions

from kshim.core import journal
from kshim.ir.hints import Func
from kshim.rules.wrapping import around

ID = "kept-nan-tests"
GROUP = "miscompilation"
_TESTS = {
    *("isnan", "isinf", "isfinite", "isposinf", "isneginf", "nan_to_num", "nancumprod", "nancumsum"),
    *("nanmax", "nanmin", "nanmean", "nanmedian", "nanpercentile", "nanprod", "nanquantile", "nanstd"),
    *("nansum", "nanvar"),
}
_OTHER_FLAGS = {"nsz", "arcp", "contract", "afn", "reassoc"}


def _has_test(code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return not _TESTS.isdisjoint((*code.co_names, *code.co_freevars)) or any(map(_has_test, inner))


def _customize_flags(self: Any, flags: Any, *, original: Func) -> object:
    flags, function = original(self, flags), self.py_func
    inherited = set() if "fastmath" in self.targetoptions else flags.fastmath.flags
    is_library = (function.__module__ or "").partition(".")[0] in ("numba", "kshim")
    if inherited - _OTHER_FLAGS and not is_library and _has_test(function.__code__):
        journal.fired(ID, kernel=f"{function.__module__}.{function.__qualname__}")
        flags.fastmath = FastMathOptions(
            set(_OTHER_FLAGS) if "fast" in inherited else inherited & _OTHER_FLAGS
        )
    return flags


CURES = (around("numba.core.dispatcher:_FunctionCompiler._customize_flags", _customize_flags),)
