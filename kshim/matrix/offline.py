"""A stack that has Intel's GPU compiler and no GPU. A case is right if no compiled move is faulty."""

import ctypes
import os
import runpy
from collections.abc import Callable
from functools import cache
from pathlib import Path

from kshim import hooks
from kshim.core.stack import Stack

DEVICE_VARIABLE = "OCLOC_DEVICE"


def device() -> str:
    """The device to compile for, such as `pvc`; empty on a stack that runs its cases."""
    return os.environ.get(DEVICE_VARIABLE, "")


@cache
def stack(host: str) -> Stack:
    from kshim.hooks import igc

    # The hooks go by the compiler that is mapped, which the runtime for a GPU would have loaded.
    ctypes.CDLL("libigc.so.1")
    facts = {"platform": "Intel ocloc", "name": f"{device()}, compiled only", "type": "gpu"}
    return Stack(host, {**hooks.hook(host).stack().versions, **igc.versions()}, facts)


def faulty_moves(case: Path, through_llvmlite: Callable[[str], str]) -> int:
    """How many the compiler emits for a case's LLVM IR, or for the `SOURCE` of a PyOpenCL case."""
    from kshim.hooks import opencl_c
    from kshim.matrix import ocloc

    if case.suffix == ".ll":
        stack("llvmlite")
        return len(
            ocloc.compile_kernel(through_llvmlite(case.read_text("utf-8")), ".ll", device()).faulty_moves
        )
    source = runpy.run_path(str(case))["SOURCE"]
    if hooks.installed():
        source = opencl_c.rewritten(source, stack("pyopencl"), ())
    return len(ocloc.compile_kernel(source, ".cl", device()).faulty_moves)
