"""On numba-dpex, a statement with an integer constant, such as `a[a > 5] = 0`, is not skipped.

Trigger: in a ``@dpjit`` function, a statement that becomes a kernel and passes it an integer constant, as
``a[a > 5] = 0`` does. The kernel takes 64 bits and the launch declares 32, so the runtime refuses the
launch, and numba-dpex goes on as though it had run.

Before::

    submit(kernel, (int32, 0), a)

After::

    submit(kernel, (int64, 0), a)

The kernel and the value are the same: only the launch's description of the argument changes.

To avoid it: Pass the constant as an argument.
"""

from numba.core import types

from kshim.core import journal
from kshim.ir.hints import Context, Func, Type
from kshim.rules.wrapping import around

ID = "wide-literal-arguments"
GROUP = "miscompilation"


def _by_real_type(context: Context, ty: Type, *, original: Func) -> object:
    if isinstance(ty, types.IntegerLiteral):
        journal.fired(ID, f"{ty.literal_value} is passed as {ty.literal_type}")
    return original(context, types.unliteral(ty))


CURES = (
    around("numba_dpex.core.utils.kernel_flattened_args_builder:numba_type_to_dpctl_typenum", _by_real_type),
)
