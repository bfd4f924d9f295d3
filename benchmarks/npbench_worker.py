"""One arm of `benchmarks.npbench`: a process that runs programs and reports CPU times as JSON lines.

python -m benchmarks.npbench_worker CHECKOUT          # one call for each name on standard input
python -m benchmarks.npbench_worker CHECKOUT NAME     # start, and load that program from the cache
"""

import gc
import inspect
import json
import os
import sys
import time
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks import npbench_programs


def _digest(value: Any) -> str:
    import numpy as np

    parts = map(_digest, value) if isinstance(value, list | tuple) else [repr(value)]
    return sha256(value.tobytes() if isinstance(value, np.ndarray) else "".join(parts).encode()).hexdigest()


def _cached(kernel: Any) -> list[Any]:
    """Turn on `cache=True` for a jitted program, or for the jitted functions of one that is plain Python."""
    candidates = [kernel] if hasattr(kernel, "py_func") else kernel.__globals__.values()
    jitted = [function for function in candidates if hasattr(function, "py_func")]
    for function in jitted:
        function.enable_caching()
    return jitted


def _call(kernel: Any, arguments: list[Any], first: bool) -> dict[str, Any]:
    if first:
        _cached(kernel)
        # Otherwise each program would pay for the collector's walks over all the earlier ones.
        gc.collect()
        gc.freeze()
    start = time.process_time()
    result = kernel(*arguments)
    seconds = time.process_time() - start
    return {"seconds": seconds, "bits": _digest([result, *arguments]) if first else ""}


def serve(checkout: Path) -> None:
    import numpy as np

    from kshim.core import journal

    programs = {program.name: program for program in npbench_programs.load(checkout)}
    inputs: dict[str, Any] = {}
    for name in map(str.strip, sys.stdin):
        np.random.seed(0)
        try:
            first = name not in inputs
            inputs = {name: inputs.get(name) or programs[name].inputs()}
            with journal.listening() as events:
                answer = _call(programs[name].kernel(), inputs[name](), first)
            answer["rules"] = sorted({event.rule for event in events})
        except Exception as error:
            answer = {"error": type(error).__name__}
        print(json.dumps(answer), flush=True)


def start_warm(checkout: Path, name: str) -> None:
    """The time from the interpreter's start until the program can be called, less that for its inputs."""
    if os.environ.get("KSHIM") != "0":
        import_module("kshim")
    import numba

    gc.disable()  # a collection that fell here in one arm would be left out of that arm's time alone
    begun = time.process_time()
    (program,) = npbench_programs.load(checkout, [name])
    signature = tuple(map(numba.typeof, program.inputs()()))
    aside = time.process_time() - begun
    gc.enable()
    kernel = program.kernel()
    if kernel in _cached(kernel):
        left_out = list(inspect.signature(kernel.py_func).parameters.values())[len(signature) :]
        kernel.compile(signature + tuple(numba.types.Omitted(one.default) for one in left_out))
    warm = hasattr(kernel, "stats") and kernel.stats.cache_hits
    print(json.dumps(time.process_time() - aside if warm else None))


if __name__ == "__main__":
    (start_warm if sys.argv[2:] else serve)(Path(sys.argv[1]), *sys.argv[2:])
