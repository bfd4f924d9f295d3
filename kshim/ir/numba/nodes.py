"""The classes of Numba IR, for `isinstance`.

numba-cuda has a copy of Numba's compiler with classes of its own. Each name here is a tuple that holds the
class of every compiler that has been included, so one analysis serves both.
"""

from importlib import import_module
from types import ModuleType
from typing import Any

Classes = tuple[Any, ...]

Arg: Classes = ()
Assign: Classes = ()
Const: Classes = ()
Expr: Classes = ()
Print: Classes = ()
Return: Classes = ()
Var: Classes = ()
Yield: Classes = ()
Named: Classes = ()
"""A global or a variable of a closure."""
Store: Classes = ()
"""`a[i] = x`, with a variable or a constant index."""
Change: Classes = ()
"""`a.x = y`, `del a.x` or `del a[i]`."""

_GROUPS = {
    **{name: (name,) for name in ("Arg", "Assign", "Const", "Expr", "Print", "Return", "Var", "Yield")},
    "Named": ("Global", "FreeVar"),
    "Store": ("SetItem", "StaticSetItem"),
    "Change": ("SetAttr", "DelAttr", "DelItem"),
}


def include(compiler: str) -> None:
    """Add the classes of a compiler's package, such as `numba.core`."""
    ir = import_module(f"{compiler}.ir")
    for group, names in _GROUPS.items():
        globals()[group] = (*globals()[group], *(getattr(ir, name) for name in names))


def module_for(node: Any, name: str) -> ModuleType:
    """A module, such as `ir` or `analysis`, of the compiler that made the node."""
    return import_module(f"{type(node).__module__.rpartition('.')[0]}.{name}")


include("numba.core")
