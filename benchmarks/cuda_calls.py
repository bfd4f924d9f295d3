"""What kshim adds to numba-cuda's calls in right programs: `python -m benchmarks.cuda_calls`. Needs a GPU."""

import time
import warnings
from collections.abc import Callable
from statistics import median, quantiles
from typing import Any

import numpy as np
from numba import cuda, vectorize

import kshim

ROUNDS, CALLS = 31, 200


def _add(a: Any, b: Any) -> Any:
    return a + b


def _copy(source: Any, target: Any) -> None:
    i = cuda.grid(1)
    target[i] = source[i]


def _programs() -> dict[str, Callable[[], Any]]:
    a, b = (cuda.to_device(np.ones(1 << 16)) for _ in range(2))
    add = vectorize(["f8(f8, f8)"], target="cuda")(_add)
    lazy, declared = cuda.jit(_copy)[256, 256], cuda.jit("void(f8[::1], f8[::1])")(_copy)[256, 256]
    return {
        "launch": lambda: lazy(a, b),
        "launch, declared [::1]": lambda: declared(a, b),
        "slice": lambda: a[1:-1],
        "assignment": lambda: b.setitem(slice(None), a),
        "ufunc with out": lambda: add(a, a, out=b),
    }


def _seconds(program: Callable[[], Any], hooked: bool) -> float:
    kshim.install() if hooked else kshim.uninstall()
    program()
    cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        program()
    cuda.synchronize()
    return (time.perf_counter() - start) / CALLS


def main() -> None:
    warnings.filterwarnings("ignore", ".*Grid size")
    for name, program in _programs().items():
        pairs = [(_seconds(program, False), _seconds(program, True)) for _ in range(ROUNDS)]
        low, middle, high = quantiles(hooked / plain for plain, hooked in pairs)
        plain = median(pair[0] for pair in pairs) * 1e6
        print(f"{name:24} {plain:6.1f} us  ratio {middle:.3f} (quartiles {low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()
