"""Makes each process of a test run cheaper. `conftest.py` puts this folder on their `PYTHONPATH`.

It imports neither kshim nor a host, since tests watch when those are loaded.
"""

import atexit
import gc

gc.set_threshold(50_000)  # at the default, collections are over a tenth of Numba's compile time
atexit.register(gc.freeze)  # the collections at exit are a fifth of a short program's time
