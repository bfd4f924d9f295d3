"""The speed of a 100-microsecond call past its sampled calls, as `kshim verify` watches it and without.

Early in a run, `verify` looks at the values of every call. Later, that takes only a share of the time.
"""

import os
import tempfile
import time
import timeit
from statistics import median
from typing import Any

import numba
import numpy as np

from kshim import verify


@numba.njit
def kernel(a: Any, out: Any, steps: int) -> None:
    x = a[0]
    for _ in range(steps):
        x = x * 0.5 + 1.0
    out[0] = x


def main() -> None:
    arguments = np.ones(4), np.ones(4)

    def seconds(steps: int) -> float:
        return timeit.timeit(lambda: kernel(*arguments, steps), timer=time.process_time, number=1000) / 1000

    kernel(*arguments, 1)  # compiles it
    steps = round(50_000 * 100e-6 / seconds(50_000))
    plain = median(seconds(steps) for _ in range(20))
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(verify.Budget(folder).variable())
        verify.watch()
        watched = [seconds(steps) for _ in range(80)]
    early, late = plain / median(watched[:10]), plain / median(watched[-20:])
    print(
        f"a call of {plain * 1e6:.0f} microseconds runs at {early:.3f} of its speed, and later at {late:.3f}"
    )


if __name__ == "__main__":
    main()
