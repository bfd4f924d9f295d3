"""Parallel loops fuse only when every array that one writes is used the same way by the other.

Trigger: under ``parallel=True``, Numba is about to fuse two loops, and one writes memory that the other
reads whole, broadcast, through another view or through another argument. Numba compares only names.

Before::

    for i in prange(n):
        a[i] = i
        out[i] = b[i]          # b may be a[::-1]

After::

    if apart(a, b):
        for i in prange(n): a[i] = i; out[i] = b[i]
    else:
        for i in prange(n): a[i] = i
        for i in prange(n): out[i] = b[i]

Loops that are sure to meet stay apart. Where only the call can tell, they fuse and the arrays' bounds are
tested at run time: on overlap the first loop reads a copy, or the one compiled loop is launched once for
each of its parts. Either way each loop sees the memory that it would have seen unfused.
"""
