"""A stencil that becomes a parallel loop."""

from contextvars import ContextVar
from copy import copy, deepcopy
from functools import partial
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.np.numpy_support import as_dtype

from kshim.core import journal
from kshim.ir.hints import Expr, Func, FuncIR, Jitted, Loc, Scope, Stencil, StencilPass, Stmt, Type, Var
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.language.exact_stencils import ID, borders, indices
from kshim.rules.numba.language.exact_stencils.reads import inferred, name_aliases, relative_reads
from kshim.rules.wrapping import holding

_has_open_slice: ContextVar[bool] = ContextVar("has_open_slice", default=False)


def _assign(self: StencilPass, nodes: list[Stmt], value: Expr, kind: Type, near: Var) -> Any:
    return Emitter(self.typingctx, self.typemap, self.calltypes, near, nodes).assign(value, kind, "stencil")


def _call(self: StencilPass, nodes: list[Stmt], function: Jitted, *args: Any) -> Any:
    kind, near = types.Dispatcher(function), args[0]
    callee = _assign(self, nodes, ir.Global(function.__name__, function, near.loc), kind, near)
    call = ir.Expr.call(callee, list(args), (), near.loc)
    given = [types.unliteral(self.typemap[each.name]) for each in args]
    self.calltypes[call] = kind.get_call_type(self.typingctx, given, {})
    return _assign(self, nodes, call, self.calltypes[call].return_type, near)


def mk_stencil_parfor(
    original: Func,
    self: StencilPass,
    label: int,
    in_args: list[Var],
    out_arr: Var | None,
    stencil_ir: FuncIR,
    index_offsets: Any,
    target: Var,
    return_type: Type,
    stencil_func: Stencil,
    arg_to_arr_dict: dict[str, str],
) -> Any:
    if out_arr is not None and "cval" in stencil_func.options:
        # Numba converts `cval` to the dtype of the kernel's result first.
        narrow, wide = return_type.dtype, self.typemap[out_arr.name].dtype
        if narrow != wide and np.can_cast(as_dtype(narrow), as_dtype(wide)):
            journal.fired(ID, "cval has the dtype of out")
            return_type = return_type.copy(dtype=wide)
    copies = _separate_standard_arrays(self, stencil_ir, stencil_func, arg_to_arr_dict)
    rest = index_offsets, target, return_type, stencil_func, arg_to_arr_dict
    *setup, loop, result = original(self, label, in_args, out_arr, stencil_ir, *rest)
    cval = stencil_func.options.get("cval", 0 if out_arr is None else None)
    borders.mend_stores(partial(Emitter.of, self), loop.loop_body, result.value.name, cval)
    return [*copies, *setup, loop, result]


def _separate_standard_arrays(
    self: StencilPass, stencil_ir: FuncIR, stencil_func: Stencil, passed: dict[str, str]
) -> list[Any]:
    """Numba tells the two kinds of indexing apart by the caller's variable, so each kind needs its own."""
    standard, nodes = stencil_func.options.get("standard_indexing", ()), list[Any]()
    relative = {name for parameter, name in passed.items() if parameter not in standard}
    # The kernel begins by assigning its parameters, in order.
    entry = stencil_ir.blocks[min(stencil_ir.blocks)].body
    for parameter, statement in zip(stencil_ir.arg_names, entry, strict=False):
        if parameter in standard and passed[parameter] in relative:
            journal.fired(ID, "one array is indexed in both ways")
            array = statement.value
            statement.value = _assign(self, nodes, array, self.typemap[array.name], array)
            passed[parameter] = statement.value.name
    return nodes


def replace_stencil_accesses(
    original: Func,
    self: StencilPass,
    stencil_ir: FuncIR,
    parfor_vars: list[Var],
    in_args: list[Var],
    index_offsets: Any,
    stencil_func: Stencil,
    arg_to_arr_dict: dict[str, str],
) -> Any:
    standard, ndim = stencil_func.options.get("standard_indexing", ()), len(parfor_vars)
    relative = [name for parameter, name in arg_to_arr_dict.items() if parameter not in standard]
    reads = relative_reads(stencil_ir.blocks, self.typemap, relative, ndim)
    is_given = stencil_func.options.get("neighborhood") is not None or bool(index_offsets)
    watched = [
        read for read in reads if not index_offsets and (read.is_alias or (read.is_chosen and not is_given))
    ]
    if watched and stencil_func.neighborhood is None:
        trial, stencil_func = stencil_ir.copy(), copy(stencil_func)
        trial.blocks = deepcopy(stencil_ir.blocks)
        rest = parfor_vars, in_args, index_offsets, stencil_func, arg_to_arr_dict
        stencil_func.neighborhood = inferred(
            reads, ndim, lambda: [*zip(*original(self, trial, *rest), strict=True)]
        )
    in_args = [*in_args, *name_aliases(reads, self.typemap, relative)]
    if watched:
        journal.fired(ID, "a cell whose read leaves the array is border")
        borders.watch(partial(Emitter.of, self), stencil_ir.blocks, watched, parfor_vars)
    for read in reads if is_given and ndim > 1 else ():
        if read.is_chosen and not any(read is each for each in watched):
            journal.fired(ID, "an index is the tuple that was chosen")
            emit = Emitter.of(self, read.statement.target)
            borders.reindex(emit, read, borders.index_parts(emit, read, ndim))
    with holding(_has_open_slice, indices.has_open_slice(stencil_ir.blocks, self.typemap)):
        return original(self, stencil_ir, parfor_vars, in_args, index_offsets, stencil_func, arg_to_arr_dict)


def add_offset_to_slice(
    original: Func, self: StencilPass, slice_var: Any, offset_var: Var, out_nodes: Any, scope: Scope, loc: Loc
) -> Any:
    if isinstance(slice_var, slice):
        kind = types.slice2_type if slice_var.step is None else types.slice3_type
        is_open = slice_var.start is None or slice_var.stop is None
    else:
        kind, is_open = self.typemap[slice_var.name], _has_open_slice.get()
    if not (kind.has_step or is_open):
        return original(self, slice_var, offset_var, out_nodes, scope, loc)
    journal.fired(ID, "a slice keeps its step and its open end")
    if isinstance(slice_var, slice):
        slice_var = _assign(self, out_nodes, ir.Const(slice_var, loc), kind, offset_var)
    return _call(self, out_nodes, indices.shifter(kind), slice_var, offset_var)


def get_stencil_last_ind(
    original: Func, self: StencilPass, dim_size: Var, end_length: int, gen_nodes: Any, scope: Scope, loc: Loc
) -> Any:
    """The border starts here. If this is negative, it counts from the end, and leaves cells unset."""
    end = original(self, dim_size, end_length, gen_nodes, scope, loc)
    # Up to a reach of two, counting from the end still covers the whole axis.
    if isinstance(end_length, int) and end_length <= 2:
        return end
    journal.fired(ID, "the border covers an array that is shorter than the neighbourhood")
    return _call(self, gen_nodes, indices.not_negative, end)
