"""Compile a function as if it had `parallel=False`."""

from collections.abc import Callable
from typing import Any

from numba.core.cpu_options import ParallelOptions

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.hints import Func


def serial(rule: str) -> Patch:
    def wrap(original: Func) -> Callable[[Any], Any]:
        def define_pipelines(self: Any) -> Any:
            if self.state.flags.auto_parallel.enabled:
                self.state.flags.auto_parallel = ParallelOptions(False)
                journal.fired(rule, "not parallel")
            return original(self)

        return define_pipelines

    return Patch("numba.core.compiler:Compiler.define_pipelines", ("self",), wrap)
