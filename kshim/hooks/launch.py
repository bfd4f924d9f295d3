"""Start Python programs such that each imports kshim before its own code runs."""

import os

import kshim

_BOOT = os.path.join(kshim.__path__[0], "boot")


def environment() -> dict[str, str]:
    """This process's variables, with the folder of kshim's `sitecustomize` first on `PYTHONPATH`."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, [_BOOT, os.environ.get("PYTHONPATH")]))}
