"""Run a numba-dpex ``prange`` loop from its start, not from zero.

Trigger: in a ``@dpjit`` function, a ``prange`` whose start is not the constant 0. numba-dpex launches
one work-item for every index below the stop, and uses the work-item's number as the index.

Before::

    for i in prange(start, stop):
        body(i)

After::

    for k in prange(max(stop - start, 0)):
        body(start + k)

Meaning is kept because both loops visit the same indices, once each. The change is made after loops
have been fused, so it costs no fusion.
"""
