"""`np.fill_diagonal` with no values leaves the array as it is, as NumPy does.

Numba reads past the end of the values, and fills the diagonal with what it finds.

Before::

    np.fill_diagonal(m, values)

After::

    if len(values): np.fill_diagonal(m, values)
"""

from typing import Any

from numba.np import arraymath


def _choose(own: Any, a: Any, val: Any, wrap: Any) -> Any:
    def fill(a: Any, val: Any, wrap: Any) -> None:
        if len(val):
            own(a, val, wrap)

    return fill


OVERRIDES = {arraymath._fill_diagonal: _choose}
