"""numba-cuda assumes C order or forward strides in device arrays, ufuncs and kernels."""

from kshim.cures import Patch
from kshim.rules._cuda_arrays import ARRAYS, UFUNCS
from kshim.rules.stride_aware_indexing import cuda_kernels, cuda_ufuncs, cuda_views

CURES = (
    Patch(f"{ARRAYS}:dummyarray.Dim.__getitem__", ("self", "item"), cuda_views.slice_by_stride),
    Patch(f"{ARRAYS}:dummyarray.Array.reshape", ("self", "newdims"), cuda_views.reshape_layout),
    Patch(f"{ARRAYS}:DeviceNDArray.reshape", ("self", "newshape"), cuda_views.reshape_or_copy),
    Patch(f"{ARRAYS}:DeviceNDArray.copy_to_host", ("self", "ary", "stream"), cuda_views.copy_elements_only),
    Patch(f"{ARRAYS}:DeviceNDArray.__cuda_array_interface__", None, cuda_views.export_strides),
    Patch(f"{UFUNCS}:CUDAUFuncMechanism._broadcast", ("self", "arys"), cuda_ufuncs.align_axes),
    Patch(f"{UFUNCS}:CUDAUFuncDispatcher.__call__", ("self", "args"), cuda_ufuncs.fill_ufunc_output),
    Patch(f"{UFUNCS}:CUDAGeneralizedUFunc.__call__", ("self", "args"), cuda_ufuncs.fill_gufunc_outputs),
    Patch(f"{UFUNCS}:CUDAGeneralizedUFunc._schedule", ("self", "inputs", "outs"), cuda_ufuncs.keep_loop_axes),
    Patch("numba.cuda.dispatcher:CUDADispatcher.call", ("self", "args"), cuda_kernels.launch_by_layout),
    Patch("numba.cuda.dispatcher:ForAll.__call__", ("self", "args"), cuda_kernels.size_blocks_by_layout),
    # The target built into Numba has no reshape in kernels.
    Patch(
        "numba.cuda.typing.arraydecl:ArrayAttribute.resolve_reshape",
        None,
        cuda_kernels.retype_reshape,
        optional=True,
    ),
)
