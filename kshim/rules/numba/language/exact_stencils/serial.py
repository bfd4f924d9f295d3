"""A stencil that is called from Python, or from a function that is not parallel."""

from collections.abc import Callable
from copy import copy
from typing import Any

from numba.core import ir, ir_utils, types

from kshim.core import journal
from kshim.ir.numba.code import expression
from kshim.rules.numba.language.exact_stencils import indices
from kshim.rules.numba.language.exact_stencils.reads import RULE, Read, extent, name_aliases, relative_reads


def add_indices_to_kernel(
    original: Callable[..., Any],
    self: Any,
    kernel: Any,
    index_names: Any,
    ndim: int,
    neighborhood: Any,
    standard_indexed: Any,
    typemap: Any,
    calltypes: Any,
) -> tuple[Any, set[str]]:
    relative = [name for name in kernel.arg_names if name not in standard_indexed]
    reads = relative_reads(kernel.blocks, typemap, relative, ndim)
    _copy_assigned_parameters(kernel, typemap)
    aliases = {each.name for each in name_aliases(reads, typemap, relative)}
    if self.options.get("neighborhood") is None and any(read.is_chosen for read in reads):
        neighborhood = _inferred(reads, ndim, typemap)
    if aliases:
        kernel = copy(kernel)
        kernel.arg_names = (*kernel.arg_names, *aliases)
    is_open = indices.has_open_slice(kernel.blocks, typemap)
    size, indexed = original(
        self, kernel, index_names, ndim, neighborhood, standard_indexed, typemap, calltypes
    )
    _shift_whole_slices(kernel.blocks, calltypes, is_open)
    return size, (indexed - aliases).union(*(read.arrays for read in reads))


def _copy_assigned_parameters(kernel: Any, typemap: Any) -> None:
    """The parameters are those of the whole loop, so each cell has to work on a copy."""
    blocks, entry = kernel.blocks, kernel.blocks[min(kernel.blocks)]
    assigned = {each.target.name for block in blocks.values() for each in block.find_insts(ir.Assign)}
    for name in filter(assigned.__contains__, kernel.arg_names):
        journal.fired(RULE, f"each cell gets its own {name}")
        own = ir.Var(entry.scope, ir_utils.mk_unique_var(f"${name}"), entry.loc)
        typemap[own.name] = typemap[name]
        ir_utils.replace_vars(blocks, {name: own})
        entry.prepend(ir.Assign(ir.Var(entry.scope, name, entry.loc), own, entry.loc))


def _inferred(reads: list[Read], ndim: int, typemap: Any) -> list[list[int]] | None:
    """The neighbourhood of every offset that may be chosen. Unknown ones are checked against it."""
    unknown = [read for read in reads if not read.is_known]
    if not all(
        read.is_chosen and _is_of_integers(typemap[read.statement.value.index.name]) for read in unknown
    ):
        # Numba asks for the `neighborhood` option.
        return None
    journal.fired(RULE, "the neighbourhood holds every offset that may be chosen")
    size = extent(reads, ndim)
    for read in unknown:
        index, loc = read.statement.value.index, read.statement.loc
        check = read.assign(ir.Global("check_offset", indices.check_offset, loc), types.Any, typemap)
        for axis, bounds in enumerate(size):
            part = ir.Expr.static_getitem(index, axis, None, loc) if ndim > 1 else index
            values = [part, *(ir.Const(each, loc) for each in bounds)]
            args = [read.assign(each, types.intp, typemap) for each in values]
            read.assign(ir.Expr.call(check, args, (), loc), types.none, typemap)
    return size


def _is_of_integers(kind: Any) -> bool:
    parts = kind if isinstance(kind, types.BaseTuple) else [kind]
    return all(isinstance(part, types.Integer) for part in parts)


def _shift_whole_slices(blocks: Any, calltypes: Any, is_open: bool) -> None:
    for block in blocks.values():
        for load, use in zip(block.body, block.body[1:], strict=False):
            function = getattr(load, "value", None)
            is_shift = isinstance(function, ir.Global) and function.name == "slice_addition"
            if is_shift and (call := expression(use, "call")) and call in calltypes:
                kind = calltypes[call].args[0]
                if kind.has_step or is_open:
                    journal.fired(RULE, "a slice keeps its step and its open end")
                    load.value = ir.Global("shifted", indices.shifter(kind), load.loc)


def type_me(original: Callable[..., Any], self: Any, argtys: Any, kwtys: Any) -> Any:
    """The call returns `out`, but Numba gives it the dtype of the kernel's result."""
    signature, out = original(self, argtys, kwtys), kwtys.get("out")
    if not isinstance(out, types.Array) or out.dtype == signature.return_type.dtype:
        return signature
    journal.fired(RULE, "the result has the dtype of out")
    return signature.replace(return_type=out)
