"""`isalpha`, `isalnum` and `isupper` of one ASCII character are worth 0 or 1.

Numba returns the bits of its table of characters, so a capital letter is worth 2 and a digit 4.

Before::

    letters += c.isalpha()      # 2 for "A"

After::

    letters += c.isalpha()      # 1

The result keeps Numba's type, which is an integer.
"""

from typing import Any

from numba.cpython import unicode_support

from kshim.rules.registry import RULES


def _choose(own: Any, ch: Any) -> Any:
    def test(ch: Any) -> Any:
        bits = own(ch)
        return type(bits)(bits != 0)

    return test


OVERRIDES = {getattr(unicode_support, name): _choose for name in RULES["boolean-character-tests"].functions}
