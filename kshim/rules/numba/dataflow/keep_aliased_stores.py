"""A store through a view is not dropped as dead.

Trigger: Numba removes dead code (under ``parallel=True``, or in any function that holds a comprehension or
an inner function), and the target of a store may be memory that is used later or that the caller can see.
Numba knows only a few ways to make a view: not iteration, containers, helpers, `asarray` or closures.
It also drops a property or a subscript of a jitclass whose result is unused, whatever that writes.

Before::

    for row in m:
        pass                   # was: row[j] = x

After::

    for row in m:
        row[j] = x

The rule only adds to what Numba knows of aliases. Stores to arrays that nothing else reaches still go.

To avoid it: Store into the array itself, as in `m[i, :] = x`, and not into a view of it.
"""

from kshim.rules.numba.support.aliased_stores import cures

ID = "keep-aliased-stores"
GROUP = "miscompilation"

CURES = cures(ID, "numba.core")
