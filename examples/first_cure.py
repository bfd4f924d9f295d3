"""Run one small Numba program twice: as it is, then with `import kshim` as its first line."""

import subprocess
import sys

PROGRAM = """
import numpy as np
from numba import njit

def shift(a):
    a[1:] = a[:-1]
    return a

def regroup(m):
    return m.T.reshape(2, 3) + 0

for function, argument in (shift, np.arange(6)), (regroup, np.arange(6).reshape(2, 3)):
    got = njit(parallel=True)(function)(argument.copy()).ravel()
    want = function(argument.copy()).ravel()
    print(f"  {function.__name__:8} got {got}  want {want}  {'right' if (got == want).all() else 'WRONG'}")
"""

for title, first_line in ("Numba alone:", ""), ("With `import kshim`:", "import kshim"):
    print(title, flush=True)
    subprocess.run([sys.executable, "-c", first_line + PROGRAM], check=True)
