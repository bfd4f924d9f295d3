"""A cached function is loaded again after a constant in another module has changed."""

import sys
import tempfile
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from numba import njit

SOURCE = "def speed(t):\n    return t * site.G\n"


def speeds(compile_it):
    found = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "falling.py")
        path.write_text(SOURCE)
        for gravity in (9.81, 1.6):
            module = sys.modules["falling"] = module_from_spec(spec_from_file_location("falling", path))
            module.__spec__.loader.exec_module(module)
            module.site = ModuleType("site_values")
            module.site.G = gravity
            found.append(compile_it(module.speed)(2.0))
    return found


def compiled():
    return speeds(njit(cache=True))


def reference():
    return speeds(lambda function: function)
