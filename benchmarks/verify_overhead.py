"""The speed of a 100-microsecond call past its sampled calls, as `kshim verify` watches it and without."""

import os
import tempfile
import time
import timeit
from typing import Any

import numba
import numpy as np

from kshim import hooks, verify


@numba.njit
def kernel(a: Any, out: Any, steps: int) -> None:
    x = a[0]
    for _ in range(steps):
        x = x * 0.5 + 1.0
    out[0] = x


def main() -> None:
    arguments = np.ones(4), np.ones(4)

    def seconds(steps: int) -> float:
        return (
            min(timeit.repeat(lambda: kernel(*arguments, steps), timer=time.process_time, number=200)) / 200
        )

    steps = round(50_000 * 100e-6 / seconds(50_000))
    plain, watched = [], []
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(verify.Budget(folder).variable())
        for _ in range(10):
            plain.append(seconds(steps))
            verify.watch()
            watched.append(seconds(steps))
            hooks.extensions.clear()
            hooks.uninstall()
            hooks.install()
    print(
        f"a call of {min(plain) * 1e6:.0f} microseconds runs at {min(plain) / min(watched):.3f} of its speed"
    )


if __name__ == "__main__":
    main()
