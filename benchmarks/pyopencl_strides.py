"""What `stride-aware-indexing` costs a small contiguous `a + b`, and what it gains on a mixed-order one.

Run with `python -m benchmarks.pyopencl_strides`. The exit status is 1 if a target is missed.
"""

import statistics
import time
from collections.abc import Callable

import kshim  # isort: skip
import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SMALL_TARGET = 1.05
SIDE = 4096


def seconds(queue: cl.CommandQueue, work: Callable[[], object], calls: int = 1) -> float:
    """On a CPU device, the CPU time of all threads, which other processes disturb least; else wall time."""
    clock = time.process_time if queue.device.type & cl.device_type.CPU else time.perf_counter
    start = clock()
    for _ in range(calls):
        work()
    queue.finish()
    return (clock() - start) / calls


def small_sum(queue: cl.CommandQueue) -> tuple[float, float]:
    """The unpatched time, and the median ratio over many short pairs, which a busy machine disturbs least."""
    a, b = (cla.to_device(queue, np.ones((8, 8), np.float32)) for _ in range(2))
    cured = {name: vars(cla.Array)[name] for name in ("_axpbyz", "_new_like_me")}
    # These are the two wrappers on the path of `a + b`.
    plain = {
        "_axpbyz": staticmethod(cla.Array._axpbyz.__wrapped__),
        "_new_like_me": cured["_new_like_me"].__wrapped__,
    }
    times: list[list[float]] = [[], []]
    for turn in range(1000):
        for arm in (0, 1) if turn % 2 else (1, 0):
            for name, method in (plain, cured)[arm].items():
                setattr(cla.Array, name, method)
            seconds(queue, lambda: a + b, 3)
            times[arm].append(seconds(queue, lambda: a + b, 30))
    for name, method in cured.items():
        setattr(cla.Array, name, method)
    return statistics.median(times[0]), statistics.median(
        after / before for before, after in zip(*times, strict=True)
    )


def mixed_sum(queue: cl.CommandQueue) -> tuple[float, float]:
    """The time of the by-hand fix, and the cure's as a ratio of it."""
    c, f = np.random.default_rng(0).random((2, SIDE, SIDE), np.float32)
    a, b = cla.to_device(queue, c), cla.to_device(queue, f.T)

    def by_hand() -> cla.Array:
        return a + cla.to_device(queue, np.ascontiguousarray(b.get()))

    for result in (a + b, by_hand()):
        np.testing.assert_array_equal(result.get(), c + f.T)
    pairs = [(seconds(queue, by_hand), seconds(queue, lambda: a + b)) for _ in range(5)]
    manual, cured = map(min, zip(*pairs, strict=True))
    return manual, cured / manual


def main() -> int:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    print(f"PyOpenCL {cl.VERSION_TEXT} on {queue.device.name}")
    plain, small = small_sum(queue)
    print(f"contiguous 8 x 8 a + b: {small:.3f} of unpatched ({plain * 1e6:.1f} us); target {SMALL_TARGET}")
    manual, mixed = mixed_sum(queue)
    print(
        f"mixed-order {SIDE} x {SIDE} a + b: {mixed:.2f} of the by-hand fix ({manual * 1e3:.0f} ms); target 1"
    )
    if not any(event.rule == "stride-aware-indexing" for event in kshim.events()):
        raise RuntimeError("the rule did not fire, so nothing was measured")
    return int(small > SMALL_TARGET or mixed >= 1)


if __name__ == "__main__":
    raise SystemExit(main())
