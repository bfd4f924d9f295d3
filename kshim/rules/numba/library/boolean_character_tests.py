"""`isalpha`, `isalnum` and `isupper` of one ASCII character are True or False.

Numba returns the bits of its table of characters, so a capital letter is worth 2 and a digit 4.

Before::

    letters += c.isalpha()      # 2 for "A"

After::

    letters += c.isalpha()      # 1
"""

from typing import Any

from numba.cpython import unicode_support

from kshim.rules.registry import RULES


def _choose(own: Any, ch: Any) -> Any:
    return lambda ch: own(ch) != 0


OVERRIDES = {getattr(unicode_support, name): _choose for name in RULES["boolean-character-tests"].functions}
