"""The layouts that the signatures of numba-cuda's kernels declare."""

from collections.abc import Sequence
from copy import copy
from types import FunctionType
from typing import Any

from numba import cuda
from numba.core import types
from numba.core.errors import NumbaError

from kshim.core import journal
from kshim.ir.hints import Func, Launcher
from kshim.ir.notes import Note
from kshim.rules.numba_cuda.stride_aware_indexing.views import RULE
from kshim.rules.numba_cuda.support.arrays import on_device

_declared = Note[list[tuple[int, str]]]("declared")
_variants = Note[dict[tuple[int, ...], Any]]("variants")


def launch_by_layout(self: Launcher, args: Sequence[Any], *launch: object, original: Func) -> object:
    """A kernel with one signature is launched unchecked, even where that declares `[::1]`."""
    return original(_for_operands(self, args) if self.specialized else self, args, *launch)


def size_blocks_by_layout(self: Launcher, *args: Any, original: Func) -> object:
    """`forall` picks the largest block that its kernel allows, so it must know the one that will run."""
    if self.dispatcher.specialized and (found := _for_operands(self.dispatcher, args)) is not self.dispatcher:
        self = copy(self)
        self.dispatcher = found
    return original(self, *args)


def _for_operands(dispatcher: Launcher, args: Sequence[Any]) -> Any:
    declared = _declared.get(dispatcher)
    if declared is None:
        _variants[dispatcher] = {}
        declared = _declared[dispatcher] = [
            (position, f"{kind.layout}_CONTIGUOUS")
            for position, kind in enumerate(next(iter(dispatcher.overloads)))
            if isinstance(kind, types.Array) and kind.layout != "A"
        ]
    strided = tuple([i for i, flag in declared if i < len(args) and not _has(args[i], flag)])
    if not strided:
        return dispatcher
    variants = _variants[dispatcher]
    if strided not in variants:
        variants[strided] = _variant(dispatcher, strided)
    if variants[strided] is not dispatcher:
        journal.fired(
            RULE, "operands declared contiguous are read by their strides", kernel=dispatcher.__name__
        )
    return variants[strided]


def _has(operand: Any, flag: str) -> bool:
    try:
        return bool(operand.flags[flag])
    except (AttributeError, TypeError, KeyError):
        if isinstance(operand, cuda.args.ArgHint):
            return _has(operand.value, flag)
        # PyTorch can say so without being converted.
        if flag == "C_CONTIGUOUS" and callable(getattr(operand, "is_contiguous", None)):
            return bool(operand.is_contiguous())
        array = on_device(operand)
        return array is None or bool(array.flags[flag])


def _variant(dispatcher: Launcher, strided: tuple[int, ...]) -> Any:
    """The same kernel compiled for any strides at these positions. Nothing is copied, so aliases hold."""
    declared = next(iter(dispatcher.overloads))
    kinds = tuple(kind.copy(layout="A") if i in strided else kind for i, kind in enumerate(declared))
    variant = type(dispatcher)(_with_open_core(dispatcher.py_func), targetoptions=dispatcher.targetoptions)
    if dispatcher.stats.cache_path:
        variant.enable_caching()
    try:
        variant.compile(kinds)
    except NumbaError:
        cause = f"argument {strided[0] + 1} is not contiguous as declared, and the kernel needs it to be"
        # It may still be right, as when it treats all elements alike.
        journal.note(RULE, cause, dispatcher.__name__)
        return dispatcher
    variant.disable_compile()
    variant._specialized = True
    return variant


def _with_open_core(function: Any) -> Any:
    """A gufunc's kernel calls the user's function, which was compiled for the declared layouts only."""
    if not function.__name__.startswith("__gufunc_"):
        return function
    core = function.__globals__["__core__"]
    return FunctionType(
        function.__code__, {**function.__globals__, "__core__": cuda.jit(core.py_func, device=True)}
    )
