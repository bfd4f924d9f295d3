"""Describe a constant argument to the runtime by the type that the kernel gives it."""

from collections.abc import Callable
from typing import Any

from numba.core import types

from kshim import journal
from kshim.cures import Patch


def _by_real_type(original: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def typenum(context: Any, ty: Any) -> Any:
        if isinstance(ty, types.IntegerLiteral):
            journal.fired("wide-literal-arguments", f"{ty.literal_value} is passed as {ty.literal_type}")
        return original(context, types.unliteral(ty))

    return typenum


CURES = (
    Patch(
        "numba_dpex.core.utils.kernel_flattened_args_builder:numba_type_to_dpctl_typenum",
        ("context", "ty"),
        _by_real_type,
    ),
)
