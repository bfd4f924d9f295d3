"""A cached function that calls a parallel one works in a new process.

Numba starts its threads when it loads a function that is parallel itself. For a caller it does not, and the
process crashes.

Before::

    save(caller)

After::

    save(caller, on_load=start_threads)

To avoid it: Call `numba.get_num_threads()` before the first cached function, or do not cache the caller.
"""

from typing import Any

from numba.core.typed_passes import _reload_parfors

from kshim.core import journal
from kshim.ir.hints import Func
from kshim.rules.wrapping import around

ID = "started-cached-threads"
GROUP = "miscompilation"
_NEED_THREADS = ("numba_parallel_for", "get_num_threads", "get_thread_id", "set_num_threads")


def _reduce(self: Any, *, original: Func) -> object:
    steps, functions = list(self.reload_init or ()), self.library._final_module.functions
    if _reload_parfors in steps or not any(each.name in _NEED_THREADS for each in functions):
        return original(self)
    journal.fired(ID, kernel=f"{self.fndesc.modname}.{self.fndesc.qualname}")
    return original(self._replace(reload_init=[*steps, _reload_parfors]))


CURES = (around("numba.core.compiler:CompileResult._reduce", _reduce),)
