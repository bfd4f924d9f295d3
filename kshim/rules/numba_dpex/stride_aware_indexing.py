"""On numba-dpex, Fortran-ordered arrays and views enter and leave compiled code intact.

Trigger: a Fortran-ordered array, or a view of any array, enters or leaves compiled code.

Before::

    b[:, :, 0] = a                          # b is in Fortran order, and is indexed by C strides

After::

    b[:, :, 0] = a                          # b is indexed by its own strides

Arrays in C order are passed as they were.

To avoid it: Make the array contiguous in C order first, with `np.ascontiguousarray`, and upload such arrays
to a device.
"""

import operator
from functools import partial, reduce
from typing import Any

from numba.core import cgutils, ir, types
from numba.parfors.parfor import LoopNest
from numba_dpex.core.types import USMNdArray

from kshim.core import journal
from kshim.core.cures import Pass
from kshim.ir import hints
from kshim.ir.hints import Builder, CallTypes, Context, Func, Lower, Parfor, State, Type, TypeMap, Typing
from kshim.rules.numba_dpex.support import arrays, loops
from kshim.rules.wrapping import around

ID = "stride-aware-indexing"
GROUP = "miscompilation"

# Counted in pointers: NRT_MemInfo's `external_allocator`, and that allocator's `opaque_data`.
_ALLOCATOR_SLOT, _QUEUE_SLOT = 5, 3
_KERNEL_RANK = 3


def _fired(detail: str) -> None:
    journal.fired(ID, detail)


def _is_host_array(context: Context, typ: Type) -> bool:
    """Inside a kernel an array has no queue, owner or Python object."""
    return isinstance(typ, USMNdArray) and "sycl_queue" in context.data_model_manager[typ]._fields


def _has_flag(python: hints.PythonAPI, array: Any, name: str) -> Any:
    flags = python.object_getattr_string(array, "flags")
    flag = python.object_getattr_string(flags, name)
    result = cgutils.is_true(python.builder, python.object_istrue(flag))
    python.decref(flag)
    python.decref(flags)
    return result


def _unbox(self: Any, typ: Type, obj: Any, *, original: Func) -> object:
    """dpctl stores no strides for a contiguous array of either order, and numba-dpex assumes C."""
    native = original(self, typ, obj)
    if not _is_host_array(self.context, typ) or typ.layout == "C" or typ.ndim < 2:
        return native
    builder = self.builder
    array = self.context.make_array(typ)(self.context, builder, native.value)
    with builder.if_then(builder.not_(native.is_error)):
        # An explicit signature of any layout takes Fortran arrays too.
        in_fortran = cgutils.true_bit if typ.layout == "F" else _has_flag(self, obj, "f_contiguous")
        with builder.if_then(in_fortran):
            array.strides = arrays.fortran_strides(builder, array)
    native.value = array._getvalue()
    _fired("an argument that is in Fortran order gets Fortran strides")
    return native


def _box(self: Any, typ: Type, val: Any, env_manager: Any = None, *, original: Func) -> object:
    if not _is_host_array(self.context, typ) or typ.ndim == 0:
        return original(self, typ, val, env_manager)
    if typ.layout != "C":
        _fired("a returned view keeps its strides")
        return arrays.box(self, typ, val, env_manager)
    builder = self.builder
    array = self.context.make_array(typ)(self.context, builder, val)
    # An empty view may point past its allocation, which dpctl refuses.
    with builder.if_then(cgutils.is_null(builder, array.nitems), likely=False):
        array.data = builder.bitcast(self.context.nrt.meminfo_data(builder, array.meminfo), array.data.type)
    # The transpose of a square Fortran argument would be taken for the argument itself.
    with builder.if_then(cgutils.is_not_null(builder, array.parent)):
        in_c = _has_flag(self, array.parent, "c_contiguous")
        array.parent = builder.select(in_c, array.parent, self.get_null_object())
    return original(self, typ, array._getvalue(), env_manager)


def _keep_queue(array: Any, *args: object, original: Func, **kwargs: object) -> object:
    """Numba builds views without the queue field, and a kernel launched on a null queue crashes.

    Every view keeps its owner, and the owner's allocator holds the queue.
    """
    result = original(array, *args, **kwargs)
    if _is_host_array(array._context, array._fe_type):
        builder = array._builder

        def slot(record: Any, index: int) -> Any:
            pointers = builder.bitcast(record, cgutils.voidptr_t.as_pointer())
            return builder.load(builder.gep(pointers, [cgutils.intp_t(index)]))

        lost = builder.and_(
            cgutils.is_null(builder, array.sycl_queue), cgutils.is_not_null(builder, array.meminfo)
        )
        with builder.if_then(lost):
            allocator = slot(array.meminfo, _ALLOCATOR_SLOT)
            with builder.if_then(cgutils.is_not_null(builder, allocator)):
                array.sycl_queue = slot(allocator, _QUEUE_SLOT)
    return result


def _view_in_kernel(
    context: Context, builder: Builder, aryty: Type, ary: Any, return_type: Any, *layout: Any, original: Func
) -> object:
    """Numba's views need fields that an array in a kernel lacks, so `a[:, j]` does not compile there."""
    if not isinstance(return_type, USMNdArray) or _is_host_array(context, return_type):
        return original(context, builder, aryty, ary, return_type, *layout)
    from numba_dpex.kernel_api_impl.spirv import arrayobj

    _fired("a view is taken inside a kernel")
    return arrayobj.make_view(context, builder, ary, return_type, *layout)


def _stride_without_integers(
    builder: Builder, ptr: Any, offset: Any, return_type: Any = None, *, original: Func
) -> object:
    """Intel's CPU runtime vectorises an address made from integers wrongly: it repeats the first lanes."""
    if not builder.module.triple.startswith("spir"):
        return original(builder, ptr, offset, return_type)
    _fired("a kernel steps through a view by pointer, not by integer")
    in_bytes = builder.bitcast(ptr, cgutils.int8_t.as_pointer(ptr.type.addrspace))
    step = cgutils.intp_t(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(in_bytes, [step]), return_type or ptr.type)


def _allocate_fortran(
    self: Any,
    typingctx: Typing,
    typemap: TypeMap,
    calltypes: CallTypes,
    *args: Any,
    original: Func,
    **kwargs: object,
) -> object:
    """An expression of Fortran arrays has a Fortran result, which numba-dpex refuses to allocate."""
    *leading, result_type, size_type, out = args
    if result_type.layout != "F":
        return original(self, typingctx, typemap, calltypes, *args, **kwargs)
    in_c = type(result_type)(
        result_type.ndim, "C", result_type.dtype, result_type.usm_type, queue=result_type.queue
    )
    statements = original(self, typingctx, typemap, calltypes, *leading, in_c, size_type, out, **kwargs)
    call = statements[-1].value
    order = call.args[2]
    next(s for s in statements if s.target is order).value = ir.Const("F", order.loc)
    del typemap[order.name], calltypes[call]
    typemap[order.name] = types.literal("F")
    given = [typemap[arg.name] for arg in call.args]
    calltypes[call] = typemap[call.func.name].get_call_type(typingctx, given, {})
    _fired("an expression's result is allocated in Fortran order")
    return statements


def _reduce_over_view(
    self: Any, parfor: Parfor, lowerer: Lower, red_name: str, array_type: Any, *, original: Func
) -> object:
    """Partial sums are allocated in the layout of the loop's first array, which a view does not have."""
    if array_type.layout == "A":
        _fired("partial results of a reduction over a view are contiguous")
        array_type = array_type.copy(layout="C")
    return original(self, parfor, lowerer, red_name, array_type)


def _fold_outer_axes(state: State) -> bool:
    """A kernel has at most three dimensions, so a loop over more gets its outer ones as one."""
    deep = [loop for loop in loops.device_loops(state) if len(loop.loop_nests) > _KERNEL_RANK]
    for loop in deep:
        *outer, second, last = loop.loop_nests
        host = loops.before_launch(state, loop)
        lengths = [loops.signed(host, nest.stop) for nest in outer]
        count = reduce(partial(host.binop, operator.mul), lengths)
        with loops.at_kernel_start(state, loop) as kernel:
            rest = counter = kernel.variable(state.typemap[last.index_variable.name], "counter")
            for nest, length in zip(outer[::-1], lengths[::-1], strict=True):
                index = kernel.binop(operator.mod, rest, length)
                kernel.body.append(ir.Assign(index, nest.index_variable, loop.loc))
                rest = kernel.binop(operator.floordiv, rest, length)
                loops.pass_to_kernel(loop, length)
        loop.loop_nests = [LoopNest(counter, 0, count, 1), second, last]
    return bool(deep)


CURES = (
    around("numba.core.pythonapi:PythonAPI.to_native_value", _unbox),
    around("numba.core.pythonapi:PythonAPI.from_native_value", _box),
    around("numba.core.cgutils:pointer_add", _stride_without_integers),
    around("numba.np.arrayobj:populate_array", _keep_queue, ("array", "data", "shape", "strides")),
    around(
        "numba.np.arrayobj:make_view",
        _view_in_kernel,
        ("context", "builder", "aryty", "ary", "return_type", "data", "shapes", "strides"),
    ),
    around(
        "numba_dpex.core.types.dpnp_ndarray_type:DpnpNdArray.__allocate__",
        _allocate_fortran,
        ("self", "typingctx", "typemap", "calltypes", "lhs", "size_var", "dtype", "scope", "loc", "lhs_typ"),
    ),
    around(
        "numba_dpex.core.parfors.reduction_helper:ReductionHelper._allocate_partial_reduction_arrays",
        _reduce_over_view,
        ("self", "parfor", "lowerer", "red_name", "inputArrayType"),
    ),
    Pass(anchor=loops.LAST_PARFOR_PASS, run=_fold_outer_axes, where="after"),
)
