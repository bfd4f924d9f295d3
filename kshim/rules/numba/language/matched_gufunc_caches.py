"""A `@guvectorize` function with `cache=True` gets a loop that fits its kernel.

Numba caches the kernel and its loop in two files, and finds the loop by a name that holds a counter. If the
files come from two processes, as after a race or an interrupted start, the name differs and each call
crashes.

Before::

    loop = load(signature)

After::

    loop = load(signature)
    if name not in loop: loop = compile_and_save(signature)

To avoid it: Fill the cache in one process before others start, or do not cache the gufunc.
"""

from types import SimpleNamespace

from kshim.core import journal
from kshim.ir.hints import Func, GufuncWrapper
from kshim.rules.wrapping import around

ID = "matched-gufunc-caches"
GROUP = "miscompilation"


def _compile_wrapper(self: GufuncWrapper, wrapper_name: str, *, original: Func) -> object:
    library, cache = original(self, wrapper_name), self.cache
    is_loaded = getattr(library, "_disable_inspection", False)
    if not is_loaded or library.get_pointer_to_function(wrapper_name):
        return library
    journal.fired(ID, kernel=f"{self.fndesc.modname}.{self.fndesc.qualname}")
    self.cache = SimpleNamespace(load_overload=lambda *_: None, save_overload=cache.save_overload)
    try:
        return original(self, wrapper_name)
    finally:
        self.cache = cache


CURES = (around("numba.np.ufunc.wrappers:_GufuncWrapper._compile_wrapper", _compile_wrapper),)
