"""For rules that take over a function which Numba writes straight to LLVM."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numba.core import types

from kshim.ir.hints import Builder, Context, Signature, Type, Values


@dataclass(frozen=True)
class Call:
    """One call that is being lowered."""

    context: Context
    builder: Builder
    signature: Signature
    args: Values
    find_own: Callable[[Any], Any]

    def own(self, args: Values | None = None, signature: Signature | None = None) -> Any:
        """Emit Numba's own code, for this call's arguments or for others."""
        return self.find_own(signature or self.signature)(self.builder, self.args if args is None else args)


Emit = Callable[[Call], Any]


def is_in_library(builder: Builder) -> bool:
    """Whether the function that is being built is one of Numba's or kshim's, and not a program's."""
    return bool(builder.function.name.startswith(("_ZN5numba", "_ZN5kshim")))


def plain_type(kind: Type) -> Any:
    """Numba unwraps an optional argument as it converts it, and raises if it is None."""
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
