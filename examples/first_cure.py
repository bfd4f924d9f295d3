"""Run one small Numba program twice: as it is, then with `import kshim` as its first line."""

import subprocess
import sys

PROGRAM = """
import numpy as np
from numba import njit

def mirror(m):
    m += m.T
    return m

def pairs(a):
    a[1:] += a[:-1]
    return a

for function, argument in (mirror, np.array([[1, 2], [3, 4]])), (pairs, np.array([1, 1, 1, 1])):
    got = njit(function)(argument.copy()).ravel()
    want = function(argument.copy()).ravel()
    print(f"  {function.__name__:8} got {got}  want {want}  {'right' if (got == want).all() else 'WRONG'}")
"""

for title, first_line in ("Numba alone:", ""), ("With `import kshim`:", "import kshim"):
    print(title, flush=True)
    subprocess.run([sys.executable, "-c", first_line + PROGRAM], check=True)
