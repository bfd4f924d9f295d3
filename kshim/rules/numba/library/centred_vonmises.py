"""`np.random.vonmises` draws angles between -pi and pi.

Numba draws them between 0 and 2 pi, as Python's `random.vonmisesvariate` does. Its manual says that it uses
Python's algorithms, and the sine of an angle would change in its last bits, so the rule is off until enabled.

Before::

    np.random.vonmises(0.0, 50.0)       # 6.18

After::

    np.random.vonmises(0.0, 50.0)       # -0.10

The angle is the same one, and takes the same numbers from the generator.

To avoid it: Wrap the angle: `(angle + np.pi) % (2 * np.pi) - np.pi`.
"""

from typing import Any

import numpy as np

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type

ID = "centred-vonmises"
GROUP = "opt-in"
BY_DESIGN = True


def _choose(own: Func, mu: Type, kappa: Type, size: Given = None) -> Func | None:
    def vonmises(mu: Any, kappa: Any) -> Any:
        angle = own(mu, kappa)
        return angle - 2 * np.pi * (angle > np.pi)

    # With a size, Numba calls `np.random.vonmises` again for each item.
    return vonmises if size is None else None


CURES = (Override(np.random.vonmises, _choose),)
