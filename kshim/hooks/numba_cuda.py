"""numba-cuda, and the CUDA target built into Numba."""

from kshim.hooks import numba
from kshim.stack import Stack


def stack() -> Stack:
    return Stack("numba-cuda", numba.stack().versions)


def install() -> None:
    pass
