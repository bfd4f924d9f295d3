"""A stencil that is called from Python, or from a function that is not parallel."""

from collections.abc import Sequence
from contextvars import ContextVar
from copy import copy
from functools import partial
from typing import Any

from numba.core import ir, ir_utils, types

from kshim.core import journal
from kshim.ir.hints import Array, Blocks, CallTypes, Func, FuncIR, Stencil, Type, TypeMap, Var
from kshim.ir.numba.code import expression
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.language.exact_stencils import ID, borders, indices
from kshim.rules.numba.language.exact_stencils.reads import inferred, name_aliases, relative_reads
from kshim.rules.wrapping import holding

_has_out: ContextVar[bool] = ContextVar("has_out", default=False)


class _Untyped(Emitter):
    """The loop is typed later. Until then, Numba asks only whether a part of an index is a slice."""

    def call(self, function: Any, arguments: Sequence[Var], name: str = "kshim") -> Var:
        callee = self.assign(ir.Global(function.__name__, function, self.near.loc), types.Any)
        return self.assign(ir.Expr.call(callee, list(arguments), (), self.near.loc), types.intp)


def stencil_wrapper(original: Func, self: Stencil, result: Array | None, *args: object) -> Any:
    with holding(_has_out, result is not None):
        return original(self, result, *args)


def replace_return_with_setitem(
    original: Func, self: Stencil, blocks: Blocks, index_vars: list[str], out_name: str
) -> Any:
    labels = original(self, blocks, index_vars, out_name)
    cval = self.options.get("cval", None if _has_out.get() else 0)
    borders.mend_stores(partial(_Untyped, None, {}, {}), blocks, out_name, cval)
    return labels


def add_indices_to_kernel(
    original: Func,
    self: Stencil,
    kernel: FuncIR,
    index_names: list[str],
    ndim: int,
    neighborhood: Any,
    standard_indexed: Any,
    typemap: TypeMap,
    calltypes: CallTypes,
) -> tuple[Any, set[str]]:
    relative = [name for name in kernel.arg_names if name not in standard_indexed]
    reads = relative_reads(kernel.blocks, typemap, relative, ndim)
    named = {read.statement.value.value.name for read in reads if not read.is_alias}
    is_given = self.options.get("neighborhood") is not None
    watched = [read for read in reads if read.is_alias or (read.is_chosen and not is_given)]
    if watched and neighborhood is None:
        trial, _ = self.copy_ir_with_calltypes(kernel, {})
        rest = None, standard_indexed, dict(typemap), dict(calltypes)
        neighborhood = inferred(reads, ndim, lambda: original(self, trial, index_names, ndim, *rest)[0])
    _copy_assigned_parameters(kernel, typemap)
    aliases = {each.name for each in name_aliases(reads, typemap, relative)}
    if watched:
        journal.fired(ID, "a cell whose read leaves the array is border")
        entry = kernel.blocks[min(kernel.blocks)]
        cells = [ir.Var(entry.scope, name, entry.loc) for name in index_names]
        borders.watch(partial(_Untyped, None, typemap, {}), kernel.blocks, watched, cells)
    if aliases:
        kernel = copy(kernel)
        kernel.arg_names = (*kernel.arg_names, *aliases)
    is_open = indices.has_open_slice(kernel.blocks, typemap)
    size, indexed = original(
        self, kernel, index_names, ndim, neighborhood, standard_indexed, typemap, calltypes
    )
    _shift_whole_slices(kernel.blocks, calltypes, is_open)
    return size, (indexed - aliases) | named


def _copy_assigned_parameters(kernel: FuncIR, typemap: TypeMap) -> None:
    """The parameters are those of the whole loop, so each cell has to work on a copy."""
    blocks, entry = kernel.blocks, kernel.blocks[min(kernel.blocks)]
    assigned = {each.target.name for block in blocks.values() for each in block.find_insts(ir.Assign)}
    for name in filter(assigned.__contains__, kernel.arg_names):
        journal.fired(ID, f"each cell gets its own {name}")
        own = ir.Var(entry.scope, ir_utils.mk_unique_var(f"${name}"), entry.loc)
        typemap[own.name] = typemap[name]
        ir_utils.replace_vars(blocks, {name: own})
        entry.prepend(ir.Assign(ir.Var(entry.scope, name, entry.loc), own, entry.loc))


def _shift_whole_slices(blocks: Blocks, calltypes: CallTypes, is_open: bool) -> None:
    for block in blocks.values():
        for load, use in zip(block.body, block.body[1:], strict=False):
            function = getattr(load, "value", None)
            is_shift = isinstance(function, ir.Global) and function.name == "slice_addition"
            if is_shift and (call := expression(use, "call")) and call in calltypes:
                kind = calltypes[call].args[0]
                if kind.has_step or is_open:
                    journal.fired(ID, "a slice keeps its step and its open end")
                    load.value = ir.Global("shifted", indices.shifter(kind), load.loc)


def type_me(original: Func, self: Stencil, argtys: Sequence[Type], kwtys: Any) -> Any:
    """The call returns `out`, but Numba gives it the dtype of the kernel's result."""
    signature, out = original(self, argtys, kwtys), kwtys.get("out")
    if not isinstance(out, types.Array) or out.dtype == signature.return_type.dtype:
        return signature
    journal.fired(ID, "the result has the dtype of out")
    return signature.replace(return_type=out)
