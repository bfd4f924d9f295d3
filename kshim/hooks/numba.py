"""Numba on the CPU: name the function being compiled, take its LLVM IR, and keep caches apart."""

from collections.abc import Callable
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numba

from kshim import journal
from kshim.cures import Kernel
from kshim.hooks import numba_cache, pipeline
from kshim.hooks.patching import seam
from kshim.stack import Stack


def stack() -> Stack:
    llvm_version = ".".join(map(str, llvm.llvm_version_info))
    return Stack(
        "numba", {"numba": numba.__version__, "llvmlite": llvmlite.__version__, "llvm": llvm_version}
    )


def install() -> None:
    seam("numba.core.compiler:CompilerBase._compile_core", ("self",), name_kernel)
    numba_cache.install("numba.core.caching")
    if pipeline.due(stack()):
        seam("numba.core.codegen:CPUCodeLibrary.add_llvm_module", ("self", "ll_module"), _take_llvm)


def compiled_already() -> bool:
    context = vars(numba.core.registry.cpu_target).get("_toplevel_target_context")
    return context is not None and bool(context.codegen()._engine._defined_symbols)


def name_kernel(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def compile_core(self: Any) -> Any:
        numba_cache.remember_rules()
        function = self.state.func_id
        name = f"{function.modname}.{function.func_qualname}"
        # Numba's own helpers and loop bodies are compiled on behalf of the user's function.
        internal = function.modname.partition(".")[0] in ("numba", "numba_dpex") or "parfor_gufunc" in name
        with journal.compiling((internal and journal.current_kernel()) or name):
            return original(self)

    return compile_core


def rewritten(module: Any, target: Stack, stages: tuple[str, ...] = pipeline.STAGES) -> Any:
    """An llvmlite module after the due rules; the same one where none matched."""
    text = str(module)
    result = pipeline.rewrite(text, Kernel(journal.current_kernel() or module.name, target), stages)
    if result is text:
        return module
    parsed = llvm.module.parse_assembly(result)
    parsed.name = module.name
    return parsed


def _take_llvm(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    target = stack()

    def add_llvm_module(self: Any, ll_module: Any) -> None:
        # numba-dpex's libraries inherit this method, and belong to another stack.
        on_cpu = not ll_module.triple.startswith("spir")
        original(self, rewritten(ll_module, target) if on_cpu else ll_module)

    return add_llvm_module
