"""A numba-dpex reduction keeps its variable's initial value and type.

Trigger: in a ``@dpjit`` function, a ``prange`` loop that accumulates into a number. numba-dpex adds up in
the dtype of one of the loop's arrays, and copies the bytes of the total over the variable.

Before::

    total = bytes_of(sum(terms, dtype=a.dtype))

After::

    total = total + sum(terms, dtype=type(total))

A variable that starts at 0, or at 1 for a product, and has the array's dtype gets the same bits.
"""
