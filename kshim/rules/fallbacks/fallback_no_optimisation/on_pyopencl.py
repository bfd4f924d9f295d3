"""Add `-cl-opt-disable` to the build of each program that holds a covered kernel."""

import shlex
from collections.abc import Callable
from typing import Any

import pyopencl as cl

from kshim.core import contract, journal
from kshim.core.cures import Patch
from kshim.rules.fallbacks.fallback_no_optimisation import ID


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def build(self: Any, options: Any = None, *args: Any, **kwargs: Any) -> Any:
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

    return build


CURES = (Patch("pyopencl:Program.build", ("self", "options"), _wrap),)
