"""numba-cuda's own copy of Numba's compiler, which has the same functions and the same bugs."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec

from kshim.core.cures import Cure
from kshim.ir.numba import nodes

COPY = "numba.cuda.core"


def on_copy(cures: Callable[[str, str], Sequence[Cure]], rule: str, *modules: str) -> Sequence[Cure]:
    """`cures(rule, compiler)` for the copy. None if this release has not copied the modules that they need.

    Its kernels then go through Numba's own, where the rule for Numba covers them.
    """
    if not (find_spec(COPY) and all(find_spec(f"{COPY}.{module}") for module in ("ir", *modules))):
        return ()
    nodes.include(COPY)
    return cures(rule, COPY)
