"""What the PoCL rules cost real programs: bits, warnings, build time and run time, with kshim over without.

python -m benchmarks.pocl_cost [WORKLOAD...]    (needs pyFAI, silx, reikna and loopy with islpy<2026)

Two processes, one with kshim and one without, take turns, and their CPU times are compared. "Cold" starts
from empty caches and "warm" is the next process. A build counts `Program.build` and the first run, in which
PoCL does most of its compiling; "build call" is `Program.build` alone.
"""

import argparse
import os
import pickle
import signal
import statistics
import sys
import tempfile
import time
import warnings
from hashlib import sha256
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from benchmarks.opencl_workloads import ANSWERS, WORKLOADS

_CPU_SECONDS = 40


class _Report(NamedTuple):
    seconds: float
    seconds_in_build: float
    bits: str
    equals_numpy: bool
    fired: set[str]
    problems: list[str]


def _serve(pipe: Connection, with_kshim: bool, cache: str) -> None:
    os.environ.update(XDG_CACHE_HOME=cache, POCL_CACHE_DIR=cache, KSHIM=str(int(with_kshim)))
    warnings.simplefilter("ignore")
    import pyopencl as cl

    from kshim.core import journal

    building, build = [0.0], cl.Program.build

    def timed_build(*args: Any, **kwargs: Any) -> Any:
        start = time.process_time()
        try:
            return build(*args, **kwargs)
        finally:
            building[0] += time.process_time() - start

    cl.Program.build = timed_build
    job = None
    while request := pipe.recv():
        building[0] = 0
        # A miscompiled kernel may never end, and only a signal stops it.
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        with journal.listening() as events:
            job = job if request == "run" else WORKLOADS[request]()
            before, start = building[0], sum(os.times()[2:4]) + time.process_time()
            result = job()
            # PoCL links each kernel in a child process.
            spent = sum(os.times()[2:4]) + time.process_time() - start
        fired = {event.rule for event in events if event.action == "fired"}
        problems = [f"{event.rule}: {event.detail}" for event in events if event.action == "problem"]
        bits = sha256(pickle.dumps(result)).hexdigest()
        is_right = request in ANSWERS and _is_close(result, ANSWERS[request]())
        pipe.send(_Report(spent + before, building[0], bits, is_right, fired, problems))


def _is_close(got: Any, want: Any) -> bool:
    # kshim reads its variables on import, so that must wait until the process has set them.
    from kshim.memory.compare import differing, leaves

    pairs = zip(leaves(got, "").values(), leaves(want, "").values(), strict=True)
    return not any(differing(one, other, 1e-4 * np.abs(other).max()).any() for one, other in pairs)


class _Arms:
    def __init__(self, folder: str) -> None:
        self.pipes = []
        for with_kshim in (False, True):
            ours, theirs = get_context("spawn").Pipe()
            arguments = theirs, with_kshim, os.path.join(folder, str(with_kshim))
            get_context("spawn").Process(target=_serve, args=arguments, daemon=True).start()
            theirs.close()
            self.pipes.append(ours)

    def ask(self, request: str, backwards: bool = False) -> list[Any]:
        answers = {}
        for pipe in self.pipes[:: -1 if backwards else 1]:
            pipe.send(request)
            try:
                answers[pipe] = pipe.recv()
            except EOFError:
                arm = "with" if pipe is self.pipes[1] else "without"
                raise SystemExit(f"{request}: the process {arm} kshim crashed or hung") from None
        return [answers[pipe] for pipe in self.pipes]

    def close(self) -> None:
        for pipe in self.pipes:
            pipe.send("")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--runs", type=int, default=31)
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"unknown workload {unknown.pop()!r}")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for heat in ("cold", "warm"):
            arms, totals, runs = _Arms(folder), [[0.0, 0.0], [0.0, 0.0]], []
            for name in args.workloads or WORKLOADS:
                off, on = arms.ask(name)
                for column, total in enumerate(totals):
                    total[:] = total[0] + off[column], total[1] + on[column]
                line = f"{heat} {name:20} build {on.seconds / off.seconds:.2f}"
                line += f", build call {on.seconds_in_build / off.seconds_in_build:.2f}"
                if heat == "warm":
                    rounds = [arms.ask("run", bool(turn % 2)) for turn in range(args.runs)]
                    runs.append(statistics.median(after.seconds / before.seconds for before, after in rounds))
                    line += f", run {runs[-1]:.3f}"
                is_cured = on.equals_numpy and not off.equals_numpy
                bits = "same bits" if off.bits == on.bits else "cured" if is_cured else "OTHER BITS"
                warned = [f"WARNED {one}" for one in on.problems]
                print(line, bits, *sorted(on.fired), *warned, sep="; ", flush=True)
                failed |= bits.isupper() or bool(warned)
            arms.close()
            whole, call = (after / before for before, after in totals)
            mean = f", run {statistics.geometric_mean(runs):.3f}" if runs else ""
            seconds = f"{totals[0][0]:.1f} s without kshim"
            print(f"{heat} in all: build {whole:.3f} of {seconds}, build call {call:.3f}{mean}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
