"""Pay for what the cures take to compile, by leaving out code that nothing would run.

That is done only for the library functions that rules add, wrap or call, and for the parallel loops of a
function in which a rule has fired.
"""

from typing import Any

from kshim.core.contract import Function
from kshim.hooks.numba import heard
from kshim.hooks.numba_overrides import is_under_a_rule
from kshim.rules.numba.support import launchers, link_only
from kshim.rules.wrapping import around


def _package(lowerer: Any) -> str:
    return str(lowerer.fndesc.modname).partition(".")[0]


def _first_line(self: Any, *, original: Function) -> Any:
    """For debug information Numba looks for a function's `def`, and warns of a cure that is a lambda."""
    return self.func_ir.loc if _package(self) == "kshim" and self.context.enable_debuginfo else original(self)


def _lower(self: Any, *, original: Function) -> None:
    original(self)
    package = _package(self)
    is_of_a_rule = package == "kshim" or (package == "numba" and is_under_a_rule())
    # A generator is resumed through its address, and a `cfunc`, which has `no_compile`, is called by it.
    if is_of_a_rule and self.flags.no_cpython_wrapper and not (self.flags.no_compile or self.generator_info):
        link_only.function(self)
    elif launchers.is_loop_kernel(self.fndesc) and heard.get([]):
        link_only.without_wrappers(self)
        launchers.note_change(self.library)


SEAMS = (
    around("numba.core.lowering:BaseLower._compute_def_location", _first_line, optional=True),
    around("numba.core.lowering:BaseLower.lower", _lower),
    link_only.SEAM,
    *launchers.SEAMS,
)
