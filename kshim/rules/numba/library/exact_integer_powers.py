"""The power of two integers keeps all 64 of its bits.

Numba passes it through a float on its way out, so a power above 2 ** 53 is rounded. The square of a hundred
million and one is already too large.

Before::

    3 ** 39     # 4052555153018976256

After::

    3 ** 39     # 4052555153018976267

`exact-ufunc-loops` does the same for `np.power`.

To avoid it: Multiply in a loop, or write `n * n`.
"""

import operator

from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Signature
from kshim.rules.numba.support.powers import exact_power

ID = "exact-integer-powers"
GROUP = "conformance"


def _choose(signature: Signature) -> Func | None:
    are_integers = all(isinstance(kind, types.Integer) for kind in (*signature.args, signature.return_type))
    # For an exponent that it knows as a literal, Numba emits exact products.
    is_rounded = are_integers and not isinstance(signature.args[1], types.Literal)
    return exact_power if is_rounded else None


CURES = tuple(Override(each, _choose, "lowering") for each in (operator.pow, operator.ipow, pow))
