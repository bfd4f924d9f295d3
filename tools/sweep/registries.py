"""The names that the installed Numba can compile, read from its typing registries."""

import builtins
import cmath
import math
from typing import Any

import numpy as np
from numba.core import types
from numba.core.registry import cpu_target

MODULES = {
    "np.": np,
    "np.linalg.": np.linalg,
    "np.lib.stride_tricks.": np.lib.stride_tricks,
    "np.polynomial.polynomial.": np.polynomial.polynomial,
    "math.": math,
    "cmath.": cmath,
    "": builtins,
}


def functions() -> dict[str, Any]:
    """Each function by the name under which a program calls it. Of several aliases, the first stands."""
    cpu_target.target_context.refresh()
    found: dict[int, tuple[str, Any]] = {}
    for prefix, module in MODULES.items():
        for name, value in sorted(vars(module).items()):
            if callable(value) and not name.startswith("_") and _is_registered(value):
                found.setdefault(id(value), (prefix + name, value))
    return dict(found.values())


def _is_registered(value: Any) -> bool:
    try:
        return isinstance(cpu_target.typing_context._lookup_global(value), types.Function)
    except TypeError:
        return False


def methods() -> list[str]:
    """The methods and attributes of arrays, each with a leading dot."""
    cpu_target.target_context.refresh()
    names = set()
    for template in cpu_target.typing_context._get_attribute_templates(types.float64[:]):
        names |= {name.removeprefix("resolve_") for name in dir(template) if name.startswith("resolve_")}
        names.add(getattr(template, "_attr", "_"))
    return sorted(f".{name}" for name in names if not name.startswith("_") and hasattr(np.ndarray, name))
