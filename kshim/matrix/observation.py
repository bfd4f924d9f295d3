"""What a program can notice of its run, so that the runs with and without kshim can be compared."""

import gc
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from unittest.mock import patch

import numpy as np

from kshim.memory import compare

_ADDRESS = re.compile(r"(0x|#)[0-9a-f]{6,}")


@dataclass
class Observation:
    values: dict[str, str] = field(default_factory=dict)
    """The `compare.bits` of results, errors, and arguments after the call."""
    signatures: list[str] = field(default_factory=list)
    """Of the program's own Numba functions, with their result types."""
    warnings: list[str] = field(default_factory=list)
    cached: int = 0
    """How many of those signatures belong to a function with `cache=True`."""
    cache_hits: int = 0
    allocations: int = 0
    leaks: int = 0
    """Blocks of Numba's runtime that outlive a call and its result."""
    held: int = 0
    """References to the arguments that outlive a call and its result."""

    def digest(self) -> str:
        """Of the part that must be equal in both runs. The counts must only be no worse."""
        return sha256(repr((self.values, self.signatures, self.warnings)).encode()).hexdigest()[:16]


def harm(plain: Observation, patched: Observation) -> dict[str, str]:
    """Each way in which a right program fares otherwise under kshim, by the name of the field."""
    found: dict[str, str] = {}
    for path in {**plain.values, **patched.values}:
        if (before := plain.values.get(path)) != (after := patched.values.get(path)):
            found.setdefault("values", f"{path} is {after}, and {before} without kshim")
    # A cure may compile a function that the bug had left out, or a further version on trial.
    compiled = {each.partition("(")[0] for each in patched.signatures}
    lost = [each for each in plain.signatures if each not in patched.signatures]
    if lost := [each for each in lost if each.partition("(")[0] in compiled]:
        found["signatures"] = f"{lost} without kshim, {patched.signatures} with it"
    if plain.warnings != patched.warnings:
        found["warnings"] = f"{patched.warnings} with kshim, {plain.warnings} without"
    for name, sign in (("cache_hits", -1), ("allocations", 1), ("leaks", 1), ("held", 1)):
        if sign * abs(getattr(patched, name)) > sign * abs(getattr(plain, name)):
            found[name] = f"{getattr(patched, name)} with kshim, {getattr(plain, name)} without"
    return found


@contextmanager
def watching() -> Iterator[Observation]:
    """Note the warnings of a block, and the functions that it compiles or loads."""
    seen, compiled = Observation(), list[tuple[Any, Any]]()
    with warnings.catch_warnings(record=True) as caught, _noting_functions(compiled):
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)  # these come when the collector runs
        yield seen
    seen.warnings = sorted({_line(f"{each.category.__name__}: {each.message}") for each in caught})
    own = [pair for pair in compiled if not (pair[0].__module__ or "").startswith(("numba", "kshim"))]
    seen.signatures = sorted({_line(f"{function.__name__}{signature}") for function, signature in own})
    cached = [function for function, _ in own if function.stats.cache_path]
    seen.cached = len(cached)
    seen.cache_hits = sum(sum(function.stats.cache_hits.values()) for function in set(cached))


def call(
    seen: Observation, label: str, function: Callable[..., Any], make: Callable[[], Sequence[Any]]
) -> None:
    """Add a call to an observation. It is made twice, and only the second is counted: the first compiles."""
    _outcome(function, make())
    arguments = make()
    # A collection now would free what the compilation has left, and spoil the counts.
    gc.disable()
    try:
        references, (allocated, freed) = _references(arguments), _allocations()
        values = compare.bits({label: _outcome(function, arguments)})
        now_allocated, now_freed = _allocations()
        seen.held += _references(arguments) - references
    finally:
        gc.enable()
    seen.allocations += now_allocated - allocated
    seen.leaks += (now_allocated - allocated) - (now_freed - freed)
    seen.values |= values


def _outcome(function: Callable[..., Any], arguments: Sequence[Any]) -> dict[str, Any]:
    try:
        result = function(*arguments)
        result = list(result) if isinstance(result, Iterator) else result
    except Exception as error:
        return {"error": _line(f"{type(error).__name__}: {error}"), "arguments": arguments}
    given = [each for each in arguments if isinstance(each, np.ndarray)]
    views = [any(np.shares_memory(leaf, x) for x in given) for leaf in compare.leaves(result, "").values()]
    return {"result": result, "is a view of an argument": np.array(views), "arguments": arguments}


def _line(text: str) -> str:
    return _ADDRESS.sub("", " ".join(text.split()))[:400]


def _references(arguments: Sequence[Any]) -> int:
    return sum(sys.getrefcount(each) for each in arguments if isinstance(each, np.ndarray | list | set))


def _allocations() -> tuple[int, int]:
    """Numba's counts of blocks made and freed. It keeps them under `NUMBA_NRT_STATS=1`."""
    runtime = sys.modules.get("numba.core.runtime._nrt_python")
    if runtime is None or not runtime.memsys_stats_enabled():
        return 0, 0
    return runtime.memsys_get_stats_alloc(), runtime.memsys_get_stats_free()


def _noting_functions(compiled: list[tuple[Any, Any]]) -> Any:
    if "numba" not in sys.modules:
        return nullcontext()
    dispatcher = sys.modules["numba.core.dispatcher"].Dispatcher
    original = dispatcher.add_overload

    def add_overload(self: Any, result: Any) -> None:
        original(self, result)
        compiled.append((self, result.signature))

    return patch.object(dispatcher, "add_overload", add_overload)
