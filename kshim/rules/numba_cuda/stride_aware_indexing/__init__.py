"""On numba-cuda, device arrays, ufuncs and kernels follow an array's real strides.

Trigger: a device array that is not in C order is indexed, reshaped, given to a ufunc as ``out`` or to a
kernel declared with ``[::1]``; or ``vectorize`` broadcasts operands of different rank.

Before::

    ufunc(x, out=fortran)                   # filled in C order

After::

    fortran[:] = ufunc(x)

Operands that have the expected layout go to the kernel as they are.

To avoid it: Make the array contiguous in C order first, with `np.ascontiguousarray`, and upload such arrays
to a device.
"""

from kshim.core.cures import Patch
from kshim.rules.numba_cuda.stride_aware_indexing import kernels, reshapes, ufuncs, views
from kshim.rules.numba_cuda.support.arrays import ARRAYS, UFUNCS

ID = "stride-aware-indexing"
GROUP = "miscompilation"

CURES = (
    Patch(f"{ARRAYS}:dummyarray.Dim.__getitem__", ("self", "item"), views.slice_by_stride),
    Patch(f"{ARRAYS}:dummyarray.Array.reshape", ("self", "newdims"), views.reshape_layout),
    Patch(f"{ARRAYS}:DeviceNDArray.reshape", ("self", "newshape"), views.reshape_or_copy),
    Patch(f"{ARRAYS}:DeviceNDArray.copy_to_host", ("self", "ary", "stream"), views.copy_elements_only),
    Patch(f"{ARRAYS}:DeviceNDArray.__cuda_array_interface__", None, views.export_strides),
    Patch(f"{UFUNCS}:CUDAUFuncMechanism._broadcast", ("self", "arys"), ufuncs.align_axes),
    Patch(f"{UFUNCS}:CUDAUFuncDispatcher.__call__", ("self", "args"), ufuncs.fill_ufunc_output),
    Patch(f"{UFUNCS}:CUDAGeneralizedUFunc.__call__", ("self", "args"), ufuncs.fill_gufunc_outputs),
    Patch(f"{UFUNCS}:CUDAGeneralizedUFunc._schedule", ("self", "inputs", "outs"), ufuncs.keep_loop_axes),
    Patch("numba.cuda.dispatcher:CUDADispatcher.call", ("self", "args"), kernels.launch_by_layout),
    Patch("numba.cuda.dispatcher:ForAll.__call__", ("self", "args"), kernels.size_blocks_by_layout),
    # The target built into Numba has no reshape in kernels.
    Patch(
        "numba.cuda.typing.arraydecl:ArrayAttribute.resolve_reshape",
        None,
        reshapes.retype_reshape,
        optional=True,
    ),
    Patch(
        "numba.cuda.core.typed_passes:type_inference_stage",
        ("typingctx", "targetctx", "interp"),
        reshapes.infer_either_way,
        optional=True,
    ),
)
