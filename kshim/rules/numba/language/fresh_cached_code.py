"""`cache=True` compiles again after a helper or a constant in another file was edited.

Numba freezes globals and links helpers into a function, and then checks only the function's own file.

Before::

    @njit(cache=True)
    def speed(t):
        return t * site.G       # still the value of the first run

After::

    ...                         # the entry holds a digest of `site.G`, and is used only while that matches

The digest covers the values of the globals that the function loads, and the code, options and globals of its
helpers, at any depth.

It compiles again only if the digest differs and some source of the program has changed too. So a global that
comes from the clock, the environment or a data file keeps the value of the first run, as Numba's manual says.

To avoid it: Leave out `cache=True`, or delete the cache files after editing another file.
"""

from functools import partial
from typing import Any

from numba.core.funcdesc import FunctionDescriptor

from kshim.core import cache_entries, journal
from kshim.ir.hints import Func
from kshim.ir.numba import dependencies
from kshim.rules.wrapping import around

ID = "fresh-cached-code"
GROUP = "miscompilation"
BY_RELEASE = False


def _save(self: Any, key: Any, data: Any, *, original: Func) -> None:
    function = cache_entries.function.get(None)
    # In object mode, a global is looked up at each call.
    is_native = all(each.native for each in data if isinstance(each, FunctionDescriptor))
    if function and is_native and (digests := dependencies.digests(function)):
        journal.fired(ID, kernel=f"{function.__module__}.{function.__qualname__}")
        data = cache_entries.Conditional(data, ID, partial(dependencies.matches, saved=digests))
    original(self, key, data)


CURES = (around("numba.core.caching:IndexDataCacheFile.save", _save),)
