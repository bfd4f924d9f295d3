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
from kshim.rules.wrapping import around

ID = "stride-aware-indexing"
GROUP = "miscompilation"

CURES = (
    around(f"{ARRAYS}:dummyarray.Dim.__getitem__", views.slice_by_stride),
    around(f"{ARRAYS}:dummyarray.Array.reshape", views.reshape_layout, ("self", "newdims")),
    around(f"{ARRAYS}:DeviceNDArray.reshape", views.reshape_or_copy, ("self", "newshape")),
    around(f"{ARRAYS}:DeviceNDArray.copy_to_host", views.copy_elements_only),
    Patch(f"{ARRAYS}:DeviceNDArray.__cuda_array_interface__", None, views.export_strides),
    around(f"{UFUNCS}:CUDAUFuncMechanism._broadcast", ufuncs.align_axes),
    around(f"{UFUNCS}:CUDAUFuncDispatcher.__call__", ufuncs.fill_ufunc_output, ("self", "args")),
    around(f"{UFUNCS}:CUDAGeneralizedUFunc.__call__", ufuncs.fill_gufunc_outputs, ("self", "args")),
    around(f"{UFUNCS}:CUDAGeneralizedUFunc._schedule", ufuncs.keep_loop_axes),
    around("numba.cuda.dispatcher:CUDADispatcher.call", kernels.launch_by_layout),
    around("numba.cuda.dispatcher:ForAll.__call__", kernels.size_blocks_by_layout, ("self", "args")),
    # The target built into Numba has no reshape in kernels.
    around(
        "numba.cuda.typing.arraydecl:ArrayAttribute.resolve_reshape",
        reshapes.retype_reshape,
        None,
        optional=True,
    ),
    Patch(
        "numba.cuda.core.typed_passes:type_inference_stage",
        ("typingctx", "targetctx", "interp"),
        reshapes.infer_either_way,
        optional=True,
    ),
)
