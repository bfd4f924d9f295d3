"""Skip Numba's rewrites of typed IR, and LLVM's passes."""

from collections.abc import Callable
from typing import Any

from kshim.core import journal
from kshim.core.cures import Pass, Patch
from kshim.ir.hints import Func, State
from kshim.rules.fallbacks.fallback_no_optimisation import ID
from kshim.rules.numba.support.serial import serial


def _exact_math(state: State) -> bool:
    was = bool(state.flags.fastmath)
    state.flags.fastmath = False
    state.targetctx = state.targetctx.subtarget(fastmath=False)
    return was


def _skipping(name_of: Callable[..., str]) -> Callable[[Any], Any]:
    def wrap(original: Func) -> Func:
        def step(*args: Any) -> Any:
            # Numba's own helpers are compiled on the kernel's behalf, but other kernels share them.
            if not journal.current_kernel().endswith(f".{name_of(*args)}"):
                return original(*args)
            journal.fired(ID, "not optimised")
            return False

        return step

    return wrap


_library = _skipping(lambda library, *_: library.name)

CURES = (
    serial(ID),
    Pass("numba.core.typed_passes:NopythonTypeInference", _exact_math),
    Patch(
        "numba.core.typed_passes:NopythonRewrites.run_pass",
        ("self", "state"),
        _skipping(lambda _, state: state.func_id.func_qualname),
    ),
    Patch("numba.core.codegen:CPUCodeLibrary._optimize_functions", ("self", "ll_module"), _library),
    Patch("numba.core.codegen:CPUCodeLibrary._optimize_final_module", ("self",), _library),
)
