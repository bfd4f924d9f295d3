"""Carry `import kshim` into workers that start a new interpreter: multiprocessing's, joblib's and Dask's.

A forked worker inherits the hooks. A spawned one may never import the program's main module.
"""

import os
import sys

from kshim.core import switch
from kshim.hooks import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SPAWNERS = ("multiprocessing.spawn", "joblib.externals.loky.backend.spawn", "loky.backend.spawn")
_BOOT = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "boot", "sitecustomize.py")


class _Import:
    """Imports kshim in the process that unpickles it. Spawners ignore keys that they do not know."""

    def __reduce__(self) -> "tuple[Any, ...]":
        from pkgutil import get_data

        # The child unpickles this before it takes over its parent's `sys.path`. It gets the file's text,
        # since the file may be inside a zip file.
        names = {"__name__": "kshim_boot", "__file__": _BOOT, "PARENT_PATH": list(sys.path)}
        return exec, (get_data("kshim", "boot/sitecustomize.py"), {**names, "QUIET": switch.QUIET})


def install() -> None:
    for name in _SPAWNERS:
        imports.when_imported(name, lambda name=name: _hook(sys.modules[name]))  # type: ignore[misc]


def uninstall() -> None:
    for module in filter(None, map(sys.modules.get, _SPAWNERS)):
        prepare = getattr(module, "get_preparation_data", None)
        if hasattr(prepare, "kshim_original"):
            module.get_preparation_data = prepare.kshim_original  # type: ignore[attr-defined, union-attr]


def _hook(module: "Any") -> None:
    # Not through `patching`, whose imports a program with workers but no host should not pay for.
    original = module.get_preparation_data

    def get_preparation_data(*args: "Any", **kwargs: "Any") -> "dict[str, Any]":
        return {"kshim": _Import(), **original(*args, **kwargs)}

    get_preparation_data.kshim_original = original  # type: ignore[attr-defined]
    module.get_preparation_data = get_preparation_data
