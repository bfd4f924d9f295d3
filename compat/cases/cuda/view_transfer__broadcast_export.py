"""A broadcast device array, read through the CUDA array interface."""

import numpy as np
from numba import cuda

A = np.arange(6.0)


def compiled():
    repeated = cuda.cudadrv.devicearray.DeviceNDArray(
        (2, 3), (0, 8), A.dtype, gpu_data=cuda.to_device(A).gpu_data
    )
    return cuda.as_cuda_array(repeated).copy_to_host()


def reference():
    return np.broadcast_to(A[:3], (2, 3))
