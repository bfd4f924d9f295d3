"""A store to the default array of a parameter is not lost.

Numba compiles a copy of a default array into read-only memory, though its type allows stores. They are
dropped, or crash.

Before::

    def add(x, total=np.zeros(1)):
        total[0] += x       # on a constant

After::

    def add(x, total=np.zeros(1)):
        total[0] += x       # on a variable, so the next call sees it

The array is still a copy, as every array is that Numba freezes: the code holds no address, and so can be
cached and compiled ahead of time. The interpreter does not see the stores, and each compiled caller has its
own copy.

To avoid it: Pass the array as an argument.
"""

from kshim.core import journal
from kshim.ir.hints import Array, Builder, Context, Func, Type
from kshim.rules.wrapping import around

ID = "live-default-arrays"
GROUP = "miscompilation"


def _make_constant_array(self: Context, builder: Builder, typ: Type, ary: Array, *, original: Func) -> object:
    # A global array has a read-only type.
    if not (typ.mutable and ary.size):
        return original(self, builder, typ, ary)
    known = set(builder.module.globals)
    constant = original(self, builder, typ, ary)
    for name in builder.module.globals.keys() - known:
        if name.startswith(".const.array.data"):
            # LLVM makes it a constant again if nothing can write to it.
            builder.module.globals[name].global_constant = False
            journal.fired(ID)
    return constant


CURES = (around("numba.core.base:BaseContext.make_constant_array", _make_constant_array),)
