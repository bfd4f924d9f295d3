"""A variable that an inner function assigns is read and written where the source says.

Trigger: an inner function declares a variable `nonlocal`. Numba reads the variable where its value is used,
not where it is named. It also loses the assignment beside a comprehension, or beside another assignment.

Before::

    t = tick()                 # written as: k + tick()
    return k + t

After::

    s = k
    return s + tick()

That is Python's order. Variables that inner functions only read are compiled as before. Recent Numba releases
still refuse two assignments to one `nonlocal` in an inner function.

To avoid it: Pass the value to the inner function and return the new one, in place of `nonlocal`.
"""

from kshim.rules.numba.support.nonlocals import cures

ID = "ordered-nonlocals"
GROUP = "miscompilation"
BY_RELEASE = False

CURES = cures(ID, "numba.core")
