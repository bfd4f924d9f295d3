"""`cache=True` compiles again after a helper or a constant in another file was edited.

Numba freezes globals and links helpers into a function, and then checks only the function's own file.

Before::

    @njit(cache=True)
    def speed(t):
        return t * site.G       # still the value of the first run

After::

    ...                         # the entry holds a digest of `site.G`, and is used only while that matches

The digest covers the values of the globals that the function loads, and the code, options and globals of its
helpers, at any depth. What is read only in object mode, or in a branch that a global rules out, does not
count.

It compiles again only if the digest differs and some source of the program has changed too. So a global that
comes from the clock, the environment or a data file keeps the value of the first run, as Numba's manual says.
"""

from collections.abc import Callable
from typing import Any

from numba.core.funcdesc import FunctionDescriptor

from kshim.core import journal
from kshim.core.cures import Patch


def _wrap(original: Callable[[Any, Any, Any], None]) -> Callable[[Any, Any, Any], None]:
    def save(self: Any, key: Any, data: Any) -> None:
        function, digest = getattr(self, "kshim_function", None), getattr(self, "kshim_dependencies", None)
        # In object mode, a global is looked up at each call.
        compiled = [each for each in data if isinstance(each, FunctionDescriptor)]
        if function and digest and all(each.native for each in compiled):
            journal.fired("fresh-cached-code", kernel=f"{function.__module__}.{function.__qualname__}")
            # A warm start loads no rule, so it is `hooks.numba_cache` that takes and checks the digest.
            data = {"kshim_dependencies": digest, "data": data}
        original(self, key, data)

    return save


CURES = (Patch("numba.core.caching:IndexDataCacheFile.save", ("self", "key", "data"), _wrap),)
