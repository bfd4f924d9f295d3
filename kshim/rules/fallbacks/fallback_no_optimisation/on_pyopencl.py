"""Add `-cl-opt-disable` to the build of each program that holds a covered kernel."""

import shlex
from typing import Any

import pyopencl as cl

from kshim.core import contract, journal
from kshim.ir.hints import Func
from kshim.rules.fallbacks.fallback_no_optimisation import ID
from kshim.rules.wrapping import around


def _build(self: Any, options: Any = None, *args: object, original: Func, **kwargs: object) -> object:
    source = vars(self).get("_source")
    if source is not None:
        # Only the driver knows the kernels' names for sure, and only after a build.
        names = original(cl.Program(self._context, source), options, *args, **kwargs).kernel_names
        if covered := [name for name in names.split(";") if contract.covers(original, name, (self,))]:
            options = [
                *(shlex.split(options) if isinstance(options, str) else options or ()),
                "-cl-opt-disable",
            ]
            journal.fired(ID, "-cl-opt-disable", covered[0])
    return original(self, options, *args, **kwargs)


CURES = (around("pyopencl:Program.build", _build),)
