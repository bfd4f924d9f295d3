"""A stencil gives the right result from Python, from compiled code and in parallel.

Numba pastes the kernel into a loop, and adds the cell's position to the indices of the parameters that it
knows by name. It drops a slice's step, overflows its open end, keeps a parameter that the kernel assigns
for the next cell, sees one of the offsets that a branch chooses between, and misses an array under another
name.

Before::

    a[-2:3:2]                   # a[i - 2 : i + 3]
    w += a[0]                   # w as the last cell left it
    (a if c else b)[1]          # item 1

After::

    a[-2:3:2]                   # a[i - 2 : i + 3 : 2]
    w += a[0]                   # w as it was passed
    (a if c else b)[1]          # item i + 1

A call with `out` returns it with its own dtype. In parallel, the border is filled in an array that is
shorter than the neighbourhood, `cval` is not rounded on its way to a wider `out`, and one array may be
passed both for relative and for standard indexing.

The neighbourhood stays the one that Numba infers. Beyond its border, a cell is border only if the offset that
it really chooses, or that of an array under another name, leaves the array. An array that goes to a helper or
into a list is still not indexed relatively.

To avoid it: Index each parameter under its own name with constant offsets or a slice `start:stop`, assign to
no parameter, and give `out` the dtype of the kernel's result.
"""

from importlib import import_module
from typing import Any

from kshim.core.cures import Patch
from kshim.ir.hints import Func

ID = "exact-stencils"
GROUP = "miscompilation"


def _patch(target: str, params: str, module: str) -> Patch:
    """The wrapper is the function of the same name in `module`, which is loaded with the first stencil."""
    name = target.rpartition(".")[2].lstrip("_")

    def wrap(original: Func) -> Func:
        def cured(*args: Any, **kwargs: Any) -> Any:
            return getattr(import_module(f"{__name__}.{module}"), name)(original, *args, **kwargs)

        return cured

    return Patch(target, ("self", *params.split()), wrap)


_SERIAL = "numba.stencils.stencil:StencilFunc"
_PARALLEL = "numba.stencils.stencilparfor:StencilPass"
CURES = (
    _patch(
        f"{_SERIAL}.add_indices_to_kernel",
        "kernel index_names ndim neighborhood standard_indexed typemap calltypes",
        "serial",
    ),
    _patch(f"{_SERIAL}._stencil_wrapper", "result", "serial"),
    _patch(f"{_SERIAL}.replace_return_with_setitem", "blocks index_vars out_name", "serial"),
    _patch(f"{_SERIAL}._type_me", "argtys kwtys", "serial"),
    _patch(
        f"{_PARALLEL}._mk_stencil_parfor",
        "label in_args out_arr stencil_ir index_offsets target return_type stencil_func arg_to_arr_dict",
        "parallel",
    ),
    _patch(
        f"{_PARALLEL}._replace_stencil_accesses",
        "stencil_ir parfor_vars in_args index_offsets stencil_func arg_to_arr_dict",
        "parallel",
    ),
    _patch(f"{_PARALLEL}._add_offset_to_slice", "slice_var offset_var out_nodes scope loc", "parallel"),
    _patch(f"{_PARALLEL}._get_stencil_last_ind", "dim_size end_length gen_nodes scope loc", "parallel"),
)
