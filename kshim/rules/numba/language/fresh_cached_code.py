"""`cache=True` compiles again after a helper or a constant in another file has changed.

Numba freezes globals and links helpers into a function, and then checks only the function's own file.

Before::

    @njit(cache=True)
    def speed(t):
        return t * site.G       # still the value of the first run

After::

    ...                         # the entry holds a digest of `site.G`, and is used only while that matches

The digest covers the values of the globals that the function loads, and the code, options and globals of its
helpers, at any depth. A function that uses only NumPy, Numba and the standard library has none. A global that
is read only in object mode, in code that a global or a captured variable rules out, or in the Python body of
an overloaded function, does not count. Nor does a branch that an argument's `is None` rules out, a helper's
default that no call takes, the items of what only goes to `len` or `np.zeros_like`, or the parts of a tuple
or an array of records that constant subscripts leave out.
"""

from collections.abc import Callable
from typing import Any

from numba.core.funcdesc import FunctionDescriptor

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.numba import dependencies


def _wrap(original: Callable[[Any, Any, Any], None]) -> Callable[[Any, Any, Any], None]:
    def save(self: Any, key: Any, data: Any) -> None:
        function, digest = getattr(self, "kshim_function", None), getattr(self, "kshim_dependencies", None)
        # In object mode, a global is looked up at each call.
        compiled = [each for each in data if isinstance(each, FunctionDescriptor)]
        if function and digest and all(each.native for each in compiled):
            journal.fired("fresh-cached-code", kernel=f"{function.__module__}.{function.__qualname__}")
            digest += dependencies.as_compiled(function, [each.argtypes for each in compiled])
            # A warm start loads no rule, so it is `hooks.numba_cache` that takes and checks the digest.
            data = {"kshim_dependencies": digest, "data": data}
        original(self, key, data)

    return save


CURES = (Patch("numba.core.caching:IndexDataCacheFile.save", ("self", "key", "data"), _wrap),)
