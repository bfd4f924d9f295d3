"""Import kshim before a program's own code runs.

`kshim run` puts this folder on `PYTHONPATH`, so every Python child runs this file at start. Spawned
workers are handed its text.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run_hidden_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", [p for p in sys.path if os.path.abspath(p) != _HERE])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


def _import_kshim() -> None:
    try:
        import_module("kshim_quiet" if globals().get("QUIET") else "kshim")
        if "KSHIM_VERIFY" in os.environ:
            import_module("kshim.verify").watch()
    except Exception as error:
        # Python would print an error from this file and carry on, which KSHIM_STRICT forbids.
        if type(error).__name__ != "KshimError":
            raise
        print(f"kshim: {error}", file=sys.stderr, flush=True)
        os._exit(2)


_own_path = list(sys.path)
sys.path += globals().get("PARENT_PATH", [])
# A child may be another environment's Python, which has no kshim.
if find_spec("kshim"):
    _import_kshim()
sys.path[:] = _own_path
if __name__ == "sitecustomize":
    _run_hidden_sitecustomize()
