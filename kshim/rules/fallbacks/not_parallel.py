"""Compile a kernel as if it had `parallel=False`.

A blunt workaround for a wrong kernel that no other rule cures. `kshim verify` prints the table entry that
limits it to that kernel.

Before::

    @njit(parallel=True)

After::

    @njit(parallel=False)

`prange` then means `range`. Floating-point sums may change in their last bits.
"""

from collections.abc import Callable
from typing import Any

from numba.core.cpu_options import ParallelOptions

from kshim.core import journal
from kshim.core.cures import Patch


def serial(rule: str) -> Patch:
    def wrap(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def define_pipelines(self: Any) -> Any:
            if self.state.flags.auto_parallel.enabled:
                self.state.flags.auto_parallel = ParallelOptions(False)
                journal.fired(rule, "not parallel")
            return original(self)

        return define_pipelines

    return Patch("numba.core.compiler:Compiler.define_pipelines", ("self",), wrap)


CURES = (serial("fallback-not-parallel"),)
