"""A negative index of `a.flat` counts from the end.

Numba adds the index to the array's address as it is, so a negative one reads or writes outside the array.
An unsigned index narrower than a pointer is taken for signed, with the same effect.

Before::

    a.flat[i]

After::

    a.flat[i + a.size if i < 0 else i]

Indices that were inside the array reach the same element. One past either end is still not checked.

To avoid it: Count from the start: `a.flat[a.size - 1]`.
"""

from kshim.rules.numba.support.flat_indices import cures

ID = "negative-flat-index"
GROUP = "conformance"
AFTER = {
    "snapshot-overlapping-sources": "that rule's analysis cannot see through the calls that this one adds"
}

CURES = cures(ID, "numba.core")
