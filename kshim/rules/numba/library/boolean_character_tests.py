"""`isalpha`, `isalnum` and `isupper` of one ASCII character return 0 or 1.

Numba returns the bits of its table of characters, so a capital letter is worth 2 and a digit 4.

Before::

    letters += c.isalpha()      # 2 for "A"

After::

    letters += c.isalpha()      # 1

The result keeps Numba's type, which is an integer.

To avoid it: Put the test in `bool()`.
"""

from typing import Any

from numba.cpython import unicode_support

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type

ID = "boolean-character-tests"
GROUP = "conformance"

_NAMES = ("_Py_ISALPHA", "_Py_ISALNUM", "_Py_ISUPPER")


def _choose(own: Func, ch: Type) -> Func | None:
    def test(ch: Any) -> Any:
        bits = own(ch)
        return type(bits)(bits != 0)

    return test


CURES = tuple(Override(getattr(unicode_support, name), _choose) for name in _NAMES)
