"""Numba indexes an array by its real strides, whatever layout was declared or inferred.

Trigger: a gufunc declared with ``[::1]`` gets a strided operand, ``reshape`` is applied to a
Fortran-ordered array, or a stencil's result has another layout than its input.

Before::

    kernel(a[::2], out)                     # reads a[0], a[1], a[2], ...

After::

    kernel(np.ascontiguousarray(a[::2]), out)

Operands that have the declared layout go to the kernel as they are. Every array keeps the type that Numba
gives it. One whose type may claim a wrong layout is indexed by its strides, in helpers too. It is copied
only for a library function that just reads it. Not covered are a write through its `flat`, operators over
several arrays inside `try`, and helpers that read a global array or come from the cache with globals of their
own.

To avoid it: Make the array contiguous in C order first, with `np.ascontiguousarray`, and upload such arrays
to a device.
"""

from functools import partial
from typing import Any

from kshim.core import contract
from kshim.core.cures import Pass
from kshim.ir.hints import Builder, Func, GufuncWrapper, PythonAPI, State, Type
from kshim.rules.wrapping import around

ID = "stride-aware-indexing"
GROUP = "miscompilation"
BY_RELEASE = False
AFTER = {
    "copy-overlapping-operands": "that rule must get operands in the layout that the host expects",
    "cuda-safe-ufunc-casts": "that rule must get operands in the layout that the host expects",
}


def _guard_gufunc_loop(self: GufuncWrapper, builder: Builder, pyapi: PythonAPI, *, original: Func) -> None:
    # A parfor's kernel is typed from the arrays it really gets, so its layouts are true.
    if not self.is_parfors:
        from kshim.rules.numba.library.stride_aware_indexing import gufunc

        gufunc.divert_strided_loops(self, builder)
    original(self, builder, pyapi)


def _pack_operands(original: Func) -> Func:
    def generate(self: Any, *args: Any) -> Any:
        from kshim.rules.numba.library.stride_aware_indexing import gufunc

        return gufunc.call_packed(self, partial(original, self), args)

    return generate


def _guard_gufunc_call(function: Any, *, original: Func) -> object:
    plain = original(function)
    generate = contract.wrapped(ID, _pack_operands, plain.generate)
    return type(plain.__name__, (plain,), {"generate": generate})


def _retype_reshape(self: Any, ary: Type, *, original: Func) -> object:
    if ary.layout == "C":
        return original(self, ary)
    from kshim.rules.numba.library.stride_aware_indexing import reshape

    return reshape.bound_method(self, ary, original(self, ary.copy(layout="C")))


def _follow_strides(state: State) -> bool:
    from kshim.rules.numba.library.stride_aware_indexing import uses

    return uses.follow_strides(state)


CURES = (
    # The body of a parallel loop comes by here as a function of its own.
    Pass("numba.core.typed_passes:IRLegalization", _follow_strides),
    around("numba.np.ufunc.wrappers:_GufuncWrapper.gen_prologue", _guard_gufunc_loop),
    # Releases without this function cannot call a gufunc from compiled code.
    around("numba.np.ufunc.gufunc:make_gufunc_kernel", _guard_gufunc_call, ("_dufunc",), optional=True),
    around("numba.core.typing.arraydecl:ArrayAttribute.resolve_reshape", _retype_reshape, None),
)
