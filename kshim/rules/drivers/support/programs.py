"""From one of PyOpenCL's kernels to its program."""

from typing import Any


def program_of(kernel: Any) -> Any:
    """None on Intel's CPU runtime if the program was released, though its kernels still run there."""
    import pyopencl as cl

    try:
        return kernel.get_info(cl.kernel_info.PROGRAM)
    except cl.LogicError:
        return None
