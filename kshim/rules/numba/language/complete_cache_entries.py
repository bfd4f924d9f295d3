"""A parallel loop that prints works when a new process loads it from the cache.

Numba stores no environment for the body of a parallel loop. `print` then gives up while it holds the
interpreter's lock, and the process hangs.

Before::

    save(code, environment)

After::

    save(code, environment, the environment of each loop body)

To avoid it: Leave out `cache=True` where a parallel loop prints.
"""

import builtins
from typing import Any

from numba.core.environment import Environment, lookup_environment

from kshim.core import journal
from kshim.ir.hints import CompileResult, Func
from kshim.rules.wrapping import around

ID = "complete-cache-entries"
GROUP = "miscompilation"
_PRINTS = "PySys_FormatStdout"


def _storable(environment: Any) -> Any:
    """Numba stores the globals as the name of their module. Compiled code reads only the constants."""
    stand_in = Environment(vars(builtins))
    stand_in.env_name, stand_in.consts[:] = environment.env_name, environment.consts
    return stand_in


def _with_environments(self: CompileResult, *, original: Func) -> list[Any]:
    found, module = original(self), self.library._final_module
    if not any(function.name == _PRINTS for function in module.functions):
        return found
    named = filter(None, (lookup_environment(variable.name) for variable in module.global_variables))
    missing = [_storable(environment) for environment in named if not environment.can_cache()]
    if missing:
        journal.fired(ID, kernel=f"{self.fndesc.modname}.{self.fndesc.qualname}")
    return found + missing


CURES = (around("numba.core.compiler:CompileResult._find_referenced_environments", _with_environments),)
