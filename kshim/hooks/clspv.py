"""pyclspv: take the source on its way into `compile`."""

from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from kshim.core.stack import Stack
from kshim.hooks import opencl_c, pipeline
from kshim.hooks.patching import seam

# What clspv sets up before it reads a program, so that `#if` takes the same branches here.
PREDEFINED = ("--target=spir", "-DVULKAN=100", "-D__OPENCL_VERSION__=120")


@cache
def stack() -> Stack:
    try:
        return Stack("clspv", {"pyclspv": version("pyclspv")})
    except PackageNotFoundError:
        return Stack("clspv", {"pyclspv": None})


def install() -> None:
    # A pybind11 function has no signature to check.
    seam("pyclspv:compile", None, _take_source)


def _take_source(original: Callable[..., bytes]) -> Callable[..., bytes]:
    @wraps(original)
    def compile(src: Any, *args: Any, **kwargs: Any) -> bytes:
        if type(src) in (str, bytes) and pipeline.due(stack()):
            src = opencl_c.rewritten(src, stack(), PREDEFINED)
        return original(src, *args, **kwargs)

    return compile
