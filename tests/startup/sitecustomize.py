"""Makes each process of a test run cheaper. `conftest.py` puts this folder on their `PYTHONPATH`.

It imports neither kshim nor a host, since tests watch when those are loaded.
"""

import atexit
import gc
import os
import sys
from importlib.machinery import PathFinder

LLVM_CACHE = "TESTS_LLVM_CACHE"
"""The variable that names the folder of `llvm_cache`. Set it to nothing, and LLVM compiles every module."""


class _Finder:
    """Installs the cache as Numba's code generator is imported, so that it lies under kshim's wrappers."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "numba.core.codegen" or not os.environ.get(LLVM_CACHE):
            return None
        import llvm_cache

        spec = PathFinder.find_spec(name, path)

        def exec_module(module, run=spec.loader.exec_module):
            run(module)
            llvm_cache.install(module, os.environ[LLVM_CACHE])

        spec.loader.exec_module = exec_module
        return spec


gc.set_threshold(50_000)  # at the default, collections are over a tenth of Numba's compile time
atexit.register(gc.freeze)  # the collections at exit are a fifth of a short program's time
if sys.platform == "linux":
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)
