"""`str`, `repr` and f-strings show floats, None, members of enums, tuples, lists and sets as Python does.

For these, Numba gives the name of the type. Its `repr` of a string escapes nothing.

Before::

    f"at {x}"       # at <object type:float64>

After::

    f"at {x}"       # at 2.5

Compiled code makes the text by itself, so it needs neither the interpreter nor its lock. A type that the
program has taught Numba to show is left alone. So are a member of an enum whose values are neither numbers
nor strings, and a text that is a whole argument of an exception, which Numba would leak if it is caught.

To avoid it: Make the text in the interpreter, or from integers.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from kshim.core.cures import Override, Pass
from kshim.rules.numba.library.values_as_text.raised import keep_constants

ID = "values-as-text"
GROUP = "conformance"
BY_RELEASE = True


def _later(module: str, name: str) -> Callable[..., Any]:
    """The pass has this package loaded for every program, and few of them make a text."""
    return lambda *args, **kws: getattr(import_module(f"{__name__}.{module}"), name)(*args, **kws)


CURES = (
    Override(repr, _later("choosers", "repr_of")),
    Override(str, _later("choosers", "str_of")),
    Override("unicode_repr", _later("strings", "quoted")),
    Pass("numba.core.typed_passes:IRLegalization", keep_constants),
)
