"""Hold a compiled function against the interpreter."""

import numba
import numpy as np


def same(function, *calls, **options):
    compiled = numba.njit(**options)(function)
    for operands in calls:
        with np.errstate(all="ignore"):
            np.testing.assert_equal(compiled(*operands), function(*operands), err_msg=repr(operands))
    return compiled
