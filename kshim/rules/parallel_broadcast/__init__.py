"""Array operations under `parallel=True` broadcast as NumPy does.

Numba turns an array expression, an in-place operator or a slice assignment into a loop that reads every
operand at the loop's index. An operand of fewer dimensions, or of length one, is then read past its end.
Where sizes are known only at run time Numba checks them, but inside a `prange` the check's error is lost
and the iteration just stops.

Before::

    m[i, j] *= c[i, j]

After::

    m[i, j] *= c[i, j * (c.shape[1] != 1)]

Only reads whose size is not known to be the loop's are changed, and only after fusion, so the same loops
fuse. Outside a `prange`, sizes that differ at run time still raise Numba's documented error.
"""
