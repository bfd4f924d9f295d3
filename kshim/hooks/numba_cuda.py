"""numba-cuda, and the CUDA target built into Numba: take a kernel's LLVM IR on its way to NVVM."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from numba import cuda

from kshim.core import journal
from kshim.core.contract import Function
from kshim.core.cures import Kernel
from kshim.core.stack import Stack
from kshim.hooks import numba, numba_cache, pipeline
from kshim.hooks.patching import add_seam, apply_rules
from kshim.rules.wrapping import around

_LIBRARY = "numba.cuda.codegen:CUDACodeLibrary"
_ROUTES_TO_NVVM = ("get_asm_str", "get_asm_strs", "get_ltoir", "_get_ptxes")
"""Each release has some of these methods."""


def stack() -> Stack:
    """The simulator runs kernels as Python, so it has none of the components that tables name."""
    if _simulated():
        return Stack("numba-cuda", device={"name": "simulator"})
    is_package = getattr(cuda, "implementation", "") == "NVIDIA"
    own = {"numba-cuda": import_module("numba_cuda").__version__} if is_package else {}
    return Stack("numba-cuda", {**own, **numba.stack().versions})


def target() -> Stack:
    """The stack with the toolkit, the driver and the current device. This starts the driver."""
    if _simulated():
        return stack()
    return _target(_version(lambda: cuda.get_current_device().compute_capability))


def targets(args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Stack]:
    """Every call goes to the device of this thread's context. Before there is one, its name is not known."""
    return [target() if _device() else _target(None)]


def install() -> None:
    if _simulated():
        return
    # numba-cuda has copied ever more of Numba. What it has not copied, Numba's own hook covers.
    add_seam(around("numba.cuda.core.compiler:CompilerBase._compile_core", numba.name_kernel, optional=True))
    for module in ("compiler", "dispatcher"):
        add_seam(around(f"numba.cuda.{module}:compile_extra", numba.with_retries, optional=True))
    if find_spec("numba.cuda.core") and find_spec("numba.cuda.core.caching"):
        numba_cache.install("numba.cuda.core.caching")

    add_seam(around(f"{_LIBRARY}.__init__", _name_library))
    add_seam(around(f"{_LIBRARY}.add_linking_library", _inherit_name))
    for method in _ROUTES_TO_NVVM:
        add_seam(around(f"{_LIBRARY}.{method}", _under_name, optional=True))
    entry = "compile_ir" if hasattr(cuda.cudadrv.nvvm, "compile_ir") else "llvm_to_ptx"
    add_seam(around(f"numba.cuda.cudadrv.nvvm:{entry}", _take_llvm))


def install_rules(just_imported: bool) -> None:
    if not _simulated():
        apply_rules(stack(), targets)


def _simulated() -> bool:
    return bool(cuda.is_available.__module__.endswith("simulator_init"))


def _version(read: Callable[[], tuple[int, ...]]) -> str | None:
    try:
        return ".".join(map(str, read()))
    except Exception:
        # Each release and binding has errors of its own for a missing library or device.
        return None


@cache
def _toolkit() -> str | None:
    return _version(lambda: import_module("numba.cuda.cudadrv.runtime").get_version())


def _target(capability: str | None) -> Stack:
    # A process that only compiles PTX may still fork, which it cannot once the driver has started.
    driver = cuda.cudadrv.driver.driver
    return Stack(
        "numba-cuda",
        {
            **stack().versions,
            "cuda-toolkit": _toolkit(),
            "cuda-driver": _version(driver.get_version) if driver.is_initialized else None,
            "compute-capability": capability,
        },
        _device(),
    )


def _device() -> dict[str, str]:
    """The device of this thread's context, if the program has made one."""
    # There may be no driver or no context, and a forked process may not ask.
    with suppress(Exception):
        if cuda.cudadrv.driver.driver.is_initialized:
            name = cuda.gpus.current.name
            return {"name": name.decode() if isinstance(name, bytes) else name}
    return {}


def _capability(arch: str) -> str | None:
    """9.0 for NVVM's `compute_90a`."""
    digits = "".join(filter(str.isdigit, arch))
    return f"{digits[:-1]}.{digits[-1]}" if len(digits) > 1 else None


def _name_library(self: Any, *args: Any, original: Function, **kwargs: Any) -> None:
    """NVVM runs after the compiler has returned, so the library carries the kernel's name there."""
    original(self, *args, **kwargs)
    self.kshim_kernel = journal.current_kernel()


def _inherit_name(self: Any, library: Any, *, original: Function) -> None:
    """A kernel's entry point is a library of its own, which first links the function that it wraps."""
    self.kshim_kernel = getattr(self, "kshim_kernel", "") or getattr(library, "kshim_kernel", "")
    original(self, library)


def _under_name(self: Any, *args: Any, original: Function, **kwargs: Any) -> Any:
    with journal.compiling(getattr(self, "kshim_kernel", "") or self.name):
        return original(self, *args, **kwargs)


def _take_llvm(llvmir: str | list[str], *, original: Function, **options: Any) -> Any:
    where = _target(_capability(options.get("arch", "")))
    if pipeline.due(where):
        kernel = Kernel(journal.current_kernel() or "an NVVM module", where)
        if isinstance(llvmir, str):
            llvmir = pipeline.rewrite(llvmir, kernel)
        else:
            llvmir = [pipeline.rewrite(module, kernel) for module in llvmir]
    return original(llvmir, **options)
