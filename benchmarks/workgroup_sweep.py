"""Run generated work-group kernels on PoCL, without kshim and with it, against Oclgrind.

python -m benchmarks.workgroup_sweep [--first SEED] [--count N] [--keep FOLDER] [--quick] [--no-barriers]
    [--tall]

`OCL_ICD_VENDORS` and `PYOPENCL_CTX` choose the PoCL. Oclgrind also looks for races and divergent barriers,
and a kernel in which it finds one is not counted. The exit status is 1 if kshim broke a kernel.
"""

import argparse
import math
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.kept import kept
from benchmarks.opencl_worker import Launch, Outcome, Worker
from tools import workgroup_kernels
from tools.workgroup_kernels import GROUPS, WAVES

OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"


def launch_of(seed: int, barriers: bool = True) -> Launch:
    kernel, rng = workgroup_kernels.generate(seed, barriers), np.random.default_rng(seed)
    items = GROUPS * math.prod(kernel.group)
    numbers = rng.integers(1, 1000, max(items, 32), dtype=np.uint32)
    angles = rng.uniform(1, 2, items * WAVES) * rng.choice([1e-4, 1e-2, 1, 1, 100, 1e8], items * WAVES)
    buffers = [np.zeros(items, np.uint32), numbers, np.ones(items, np.uint32), angles.astype(np.float32)]
    size = (GROUPS * kernel.group[0], *kernel.group[1:])
    return Launch(kernel.source, size, kernel.group, [*buffers, np.int32(kernel.n), np.int32(100)])


def _tall(launch: Launch) -> Launch:
    """The same work in groups that are one work-item wide."""
    source = re.sub(r"(get_\w+)\((\d)\)", lambda call: f"{call[1]}({int(call[2]) + 1})", str(launch.source))
    return replace(launch, source=source, items=(1, *launch.items), group=(1, *launch.group))


def _status(got: Outcome, want: Outcome) -> str:
    """Integers must be equal. Floats may differ by some last bits, as two math libraries do."""
    if got.failure:
        return got.failure
    is_right = all(
        np.allclose(one, other, rtol=1e-5, atol=0) if one.dtype.kind == "f" else np.array_equal(one, other)
        for one, other in zip(got.buffers, want.buffers, strict=True)
    )
    return "right" if is_right else "wrong"


def _verdict(without: Outcome, patched: Outcome, want: Outcome) -> str:
    is_right = _status(patched, want) == "right"
    if _status(without, want) != "right":
        return "cured" if is_right else "not cured, with a warning" if patched.warned else "not cured"
    if not is_right:
        return "broken"
    pairs = zip(without.buffers, patched.buffers, strict=True)
    if any(one.tobytes() != other.tobytes() for one, other in pairs):
        return "right, with other last bits"
    return "right and edited" if patched.fired else "right and untouched"


def sweep(
    seeds: Iterable[int],
    folder: Path,
    oclgrind: str = OCLGRIND,
    quick: bool = False,
    barriers: bool = True,
    tall: bool = False,
) -> Counter[str]:
    """Count the verdicts, and print each kernel that is not right with kshim."""
    log = folder / "oclgrind.log"
    common = {"XDG_CACHE_HOME": str(folder), "POCL_CACHE_DIR": str(folder / "pocl"), "KSHIM": "0"}
    checks = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_LOG": str(log), "OCLGRIND_NUM_THREADS": "1"}
    # Its optimiser would hide a divergent barrier, or make one.
    checks |= {"OCL_ICD_VENDORS": oclgrind, "PYOPENCL_CTX": "0", "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}
    reference = Worker(common | checks, watched=False)
    plain, patched = Worker(common), Worker(common | {"KSHIM": "1"})
    print(f"{plain.driver} against {reference.driver}", flush=True)

    def checked(launch: Launch) -> Outcome:
        before = log.stat().st_size
        outcome = reference.run(launch)
        return Outcome("race or divergence") if log.stat().st_size > before else outcome

    def judge(seed: int) -> list[str]:
        launch = launch_of(seed, barriers)
        key = seed, workgroup_kernels.generate(seed, barriers)
        want = kept(folder, (reference.driver, key), lambda: checked(launch))
        if want.failure:
            print(f"seed {seed}: not valid: {want.failure}", flush=True)
            return ["not valid"]
        launch = _tall(launch) if tall else launch
        with_kshim = patched.run(launch)
        notes = [f"edited by {rule}" for rule in with_kshim.fired] + ["warned"] * bool(with_kshim.warned)
        if quick and _status(with_kshim, want) == "right":
            return ["right with kshim", *notes]
        without = kept(folder, (plain.driver, key, tall), lambda: plain.run(launch))
        verdict = _verdict(without, with_kshim, want)
        if verdict.startswith(("not", "broken")):
            statuses = f"{_status(without, want)}, then {_status(with_kshim, want)}"
            print(f"seed {seed}: {verdict}: {statuses}", *with_kshim.fired, *with_kshim.warned, flush=True)
        if with_kshim.log and not without.log and not without.failure:
            print(f"seed {seed}: the driver now says: {with_kshim.log}", flush=True)
            notes.append("new messages from the driver")
        return [verdict, f"without kshim: {_status(without, want)}", *notes]

    try:
        return Counter(word for seed in seeds for word in judge(seed))
    finally:
        for worker in (reference, plain, patched):
            worker.close()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep PoCL's cache and the plain runs")
    parser.add_argument("--oclgrind", default=OCLGRIND, metavar="LIBRARY", help="default: %(default)s")
    parser.add_argument("--quick", action="store_true", help="run without kshim only what is wrong with it")
    parser.add_argument("--no-barriers", action="store_true", help="generate kernels that have none")
    parser.add_argument("--tall", action="store_true", help="make each group one work-item wide")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (args.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        counts = sweep(
            range(args.first, args.first + args.count),
            folder,
            args.oclgrind,
            args.quick,
            not args.no_barriers,
            args.tall,
        )
    print(*(f"{count:5} {what}" for what, count in sorted(counts.items())), sep="\n")
    return int(counts["broken"] > 0)


if __name__ == "__main__":
    sys.exit(main())
