"""Numba on the CPU: name the function being compiled, take its LLVM IR, and keep caches apart."""

import sys
from collections.abc import Callable
from contextvars import Context, ContextVar
from importlib import import_module
from importlib.util import find_spec
from types import FunctionType
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import ForceLiteralArg

from kshim.core import contract, journal, settings
from kshim.core.cures import STAGES, Kernel
from kshim.core.stack import Stack
from kshim.hooks import depth, numba_cache
from kshim.hooks.patching import add_seam, apply_rules, guard
from kshim.hooks.sites import locate
from kshim.rules import catalog
from kshim.rules.wrapping import around, holding

_INTERNAL = ("numba", "numba_dpex", "kshim")
_FIRST_STEPS = (
    # This reads Numba's registries, which by then must hold the rules' own functions.
    "numba.core.compiler:CompilerBase.__init__",
    "numba.core.bytecode:FunctionIdentity.from_function",
    # A ufunc's loop is built even when its kernel comes from the cache.
    "numba.np.ufunc.ufuncbuilder:UFuncDispatcher.__init__",
)
heard: ContextVar[list[journal.Event]] = ContextVar("heard")
"""The events of the compilation that is under way."""
EARLY_EVENTS: dict[str, tuple[str, Callable[..., object]]] = {
    "keyword-only parameter": (
        "numba.core.dispatcher:Dispatcher.__init__",
        lambda _, py_func, *args, **kwargs: (
            hasattr(py_func, "__code__") and py_func.__code__.co_kwonlyargcount
        ),
    ),
    "tuple or signed zero as default": (
        "numba.core.types.misc:Omitted.__init__",
        lambda _, value: (
            isinstance(value, tuple | complex) or (isinstance(value, float) and str(value) == "-0.0")
        ),
    ),
    "unusual options": (
        "numba.core.dispatcher:_FunctionCompiler.__init__",
        lambda compiler, py_func, target, options, locals, pipeline_class: (
            not (getattr(py_func, "__module__", None) or "").startswith("numba.")
            and (
                locals
                or any(value is not None for name, value in options.items() if name != "nopython")
                or (type(compiler).__name__, pipeline_class.__name__) != ("_FunctionCompiler", "Compiler")
                or (numba.config.BOUNDSCHECK, numba.config.OPT) != (None, 3)
            )
        ),
    ),
    "function as value": (
        "numba.core.dispatcher:Dispatcher.get_compile_result",
        lambda *args, **kwargs: True,
    ),
}
"""What Numba may meet though all code comes from the cache. A rule names one as `EARLY` to be loaded then."""


def stack() -> Stack:
    llvm_version = ".".join(map(str, llvm.llvm_version_info))
    versions = {"numba": numba.__version__, "llvmlite": llvmlite.__version__, "llvm": llvm_version}
    # Numba reads bytecode, so some of its bugs come with a Python.
    return Stack("numba", {**versions, "python": "{}.{}".format(*sys.version_info)})


def install() -> None:
    add_seam(around("numba.core.compiler:CompilerBase._compile_core", name_kernel))
    add_seam(around("numba.core.compiler:compile_extra", with_retries))
    add_seam(around("numba.core.cpu:CPUContext.load_additional_registries", _apart))
    numba_cache.install("numba.core.caching")


def _apart(self: Any, *, original: Callable[[Any], None]) -> None:
    """Numba loads its library only once, so a failed rule must not unwind that with the compilation."""
    Context().run(original, self)


def compiler_lock() -> Any:
    return global_compiler_lock


def install_rules(just_imported: bool) -> None:
    """Wait for the first kernel where that is safe, so that a start from a warm cache loads no rule."""
    now = settings.current()
    # Only the default rules are known to act no sooner than `_FIRST_STEPS`. Other targets copy names from
    # Numba as they are imported, and a strict error must not leave a second compilation half patched.
    special = now.enable or now.only or now.compat or now.strict or catalog.plugins()
    if special or not just_imported or find_spec("numba_dpex") or find_spec("numba_cuda"):
        return _install_rules()
    waiting, early = True, set[str]()

    def first_step(*args: Any, original: Callable[..., Any], **kwargs: Any) -> Any:
        nonlocal waiting
        if waiting:
            with global_compiler_lock:
                if waiting:
                    _install_rules()
                    waiting = False
        return original(*args, **kwargs)

    def early_step(
        *args: Any, event: str, rules: set[str], original: Callable[..., Any], **kwargs: Any
    ) -> Any:
        target, test = EARLY_EVENTS[event]
        if not waiting or rules <= early or not test(*args, **kwargs):
            return original(*args, **kwargs)
        with global_compiler_lock, guard("kshim", "numba kernels"):
            early.update(rules)
            if waiting:
                apply_rules(stack(), only=early)
        # The rules' own wrappers lie outside this one.
        return getattr(*locate(target))(*args, **kwargs)

    for event, (target, _) in EARLY_EVENTS.items():
        rules = {rule for rule, entry in catalog.RULES.items() if entry.early == event}
        add_seam(around(target, early_step, event=event, rules=rules))
    if not all(add_seam(around(target, first_step, optional=True)) for target in _FIRST_STEPS):
        waiting = False
        _install_rules()


def _install_rules() -> None:
    from kshim.hooks import pipeline

    with guard("kshim", "numba kernels"):
        # Numba tries an operator's declarations in the order of their import. Were the rules to import
        # those for strings first, each subscript of an array would try them.
        for module in ("listdecl", "arraydecl"):
            import_module(f"numba.core.typing.{module}")
        for module in ("numba_overrides", "numba_arguments", "numba_linking"):
            for patch in import_module(f"kshim.hooks.{module}").SEAMS:
                add_seam(patch)
    with guard("kshim", "numba kernels"):
        if pipeline.due(stack()):
            add_seam(_TAKING_LLVM)
        apply_rules(stack())


def compiled_already() -> bool:
    context = vars(numba.core.registry.cpu_target).get("_toplevel_target_context")
    return context is not None and bool(context.codegen()._engine._defined_symbols)


def _kernel_name(module: str, qualname: str) -> str:
    # Numba's own helpers and loop bodies are compiled on behalf of the user's function.
    internal = module.partition(".")[0] in _INTERNAL or "parfor_gufunc" in qualname
    return (internal and journal.current_kernel()) or f"{module}.{qualname}"


def with_retries(
    typingctx: Any,
    targetctx: Any,
    func: Any,
    args: Any,
    return_type: Any,
    flags: Any,
    *rest: Any,
    original: Callable[..., Any],
    **named: Any,
) -> Any:
    """Numba starts from bytecode here, so this is where a function whose cure has failed can start again."""
    # A pipeline edits its flags. The first attempt gets the caller's own, as it does without kshim.
    spare, unused = flags.copy(), [flags]

    def compile_once() -> Any:
        given = unused.pop() if unused else spare.copy()
        try:
            return original(typingctx, targetctx, func, args, return_type, given, *rest, **named)
        except ForceLiteralArg as request:
            # It asks the caller for a constant. A search for a rule to blame would double at each level.
            contract.refusal(request)
            raise

    name = _kernel_name(getattr(func, "__module__", None) or "", getattr(func, "__qualname__", ""))
    with depth.own_frames_not_counted(), journal.listening(own_thread=True) as events, holding(heard, events):
        result = contract.compile_with_retries(compile_once, name)
    if events and isinstance(func, FunctionType):
        numba_cache.fired_in[func] = events
    return result


def name_kernel(self: Any, *, original: Callable[..., Any]) -> Any:
    numba_cache.remember_rules()
    function = self.state.func_id
    # Numba has no name for a module that is not imported, as that of an unpickled function may be.
    module = function.modname if function.module else function.func.__module__ or function.modname
    with journal.compiling(_kernel_name(module, function.func_qualname)):
        return original(self)


def rewritten(module: Any, target: Stack, stages: tuple[str, ...] = STAGES) -> Any:
    """An llvmlite module after the due rules; the same one where none matched."""
    from kshim.hooks import pipeline

    if not pipeline.due(target):
        return module
    text = str(module)
    result = pipeline.rewrite(text, Kernel(journal.current_kernel() or module.name, target), stages)
    if result is text:
        return module
    parsed = llvm.module.parse_assembly(result)
    parsed.name = module.name
    return parsed


def _take_llvm(self: Any, ll_module: Any, *, original: Callable[[Any, Any], None]) -> None:
    # numba-dpex's libraries inherit this method, and belong to another stack.
    original(self, ll_module if ll_module.triple.startswith("spir") else rewritten(ll_module, stack()))


_TAKING_LLVM = around("numba.core.codegen:CPUCodeLibrary.add_llvm_module", _take_llvm)
