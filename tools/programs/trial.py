"""Calls a compiled kernel many times, and compares with the interpreter and Numba's allocation counters.

`--show` copies this file and the comparison into a script, so it imports nothing else from the project.
"""

import ast
import gc
import hashlib
import itertools
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from kshim.memory.compare import bits, difference

ENVIRONMENT = {
    # glibc overwrites each block that it frees, but for those that go to its per-thread cache.
    "MALLOC_PERTURB_": "165",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    "NUMBA_NRT_STATS": "1",
    # The one threading layer that every install has. It survives a fork, and idle threads do not spin.
    "NUMBA_THREADING_LAYER": "workqueue",
    "NUMBA_NUM_THREADS": "3",
}
FILLS = 3
"""How many different contents the memory has, in turn."""
CALLS = 30
"""For each placement of the arguments."""
NO_EXTREMUM = "ValueError: zero-size array"
"""What a call gives that raises the one error which programs may raise."""

Names = dict[str, Any]


class _Stores(ast.NodeTransformer):
    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        target = node.targets[0]
        if not isinstance(target, ast.Subscript):
            return node
        index = ast.Subscript(ast.parse("np.s_", mode="eval").body, target.slice, ast.Load())
        return ast.Expr(ast.Call(ast.Name("store", ast.Load()), [node.value, target.value, index], []))


def execute(source: str, names: Names, compiled: bool) -> Names:
    """Run definitions. For the interpreter, each `x[i] = y` becomes a call of `store`."""
    tree = ast.parse(source)
    if not compiled:
        tree = ast.fix_missing_locations(_Stores().visit(tree))
    exec(compile(tree, "<program>", "exec"), names)
    return names


@lru_cache(maxsize=256)
def _code(expression: str) -> Any:
    return compile(expression, "<placement>", "eval")


def inputs(names: Names, placement: str, fill: int) -> tuple[Any, tuple[Any, ...]]:
    """New memory, and the kernel's arguments, which lead into it."""
    memory = names["new_memory"](fill)
    return memory, tuple(eval(_code(placement), names, {"memory": memory}).values())


def call(names: Names, placement: str, fill: int) -> Any:
    """All that one call leaves behind: its result, the memory, and arrays that were passed beside it."""
    memory, arguments = inputs(names, placement, fill)
    try:
        with np.errstate(all="ignore"):
            result = names["kernel"](*arguments)
            if isinstance(result, Iterator):
                result = [(item, np.copy(item)) for item in result]
    except ValueError as error:
        if "zero-size" not in str(error):
            raise
        return NO_EXTREMUM
    apart = [x for x in arguments if isinstance(x, np.ndarray) and x.base is not memory]
    return [result, memory, *apart]


def fingerprint(value: Any) -> str:
    """Tells apart what a comparison of values does not: element types, and the signs of zeros."""
    return hashlib.sha256(repr(bits(value)).encode()).hexdigest()[:12]


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"


def compile_kernel(names: Names, placement: str) -> None:
    from numba import typeof

    names["kernel"].compile(tuple(map(typeof, inputs(names, placement, 0)[1])))
    names["kernel"].disable_compile()


def _allocated() -> int:
    """How many blocks Numba's runtime holds, with those that only wrap an argument."""
    from numba.core.runtime import rtsys

    gc.collect()
    counters = rtsys.get_allocation_stats()
    return counters.alloc - counters.free


def run(compiled: Names, interpreted: Names, placement: str) -> dict[str, Any]:
    """The outcome for one placement. Results stay alive to the end, when a freed one has been overwritten."""
    wanted = [call(interpreted, placement, fill) for fill in range(FILLS)]
    before = _allocated()
    try:
        results = [call(compiled, placement, number % FILLS) for number in range(CALLS)]
    except Exception as error:
        return {"outcome": "refused", "message": describe(error)}
    message = next(filter(None, map(partial(difference, types=False), results, itertools.cycle(wanted))), "")
    digest = fingerprint(results)
    del results
    # Numba releases nothing when a kernel raises.
    leaked = 0 if NO_EXTREMUM in wanted else _allocated() - before
    if message:
        return {"outcome": "wrong", "message": message, "leaked": leaked}
    exact = digest == fingerprint([wanted[number % FILLS] for number in range(CALLS)])
    found = {"outcome": "leak" if leaked else "right", "leaked": leaked, "bits": digest, "exact": exact}
    if leaked:
        found["message"] = f"{abs(leaked)} blocks {'not freed' if leaked > 0 else 'freed twice'}"
    return found
