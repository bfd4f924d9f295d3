"""Compile generated 8- and 16-bit kernels with an affected IGC, without the rules and with them.

python -m benchmarks.narrow_sweep [--form cl|ll|ll-O2] [--first SEED] [--count N] [--keep FOLDER]

`LD_LIBRARY_PATH` must lead `ocloc` to that IGC. Nothing runs on a GPU: the compiler's output is searched for
the faulty move. Each edited kernel also runs on PyOpenCL's default device, before and after, and must give
the same bits. The LLVM forms are what clang 15 makes of the OpenCL C, unoptimised or at -O2, and run as SPIR.
The exit status is 1 if a kernel keeps or gains the fault, or changes its bits.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.kept import kept
from benchmarks.opencl_worker import Launch, Worker
from kshim.core import journal
from kshim.core.cures import Kernel
from kshim.core.stack import Stack
from kshim.hooks import pipeline
from kshim.matrix import ocloc
from tools import narrow_kernels
from tools.narrow_kernels import ITEMS, LARGEST_RECORD, SLOTS

RULES = ("scalarize-small-aggregates", "volatile-narrow-stores")
_CLANG = "clang-15 -x cl -cl-std=CL1.2 --target=spir64 -S -emit-llvm -Xclang -no-opaque-pointers -w -o - -"
_LEVELS = {"ll": "-O1 -Xclang -disable-llvm-passes", "ll-O2": "-O2 -fno-vectorize -fno-slp-vectorize"}


def text_of(seed: int, form: str) -> str:
    source = narrow_kernels.generate(seed)
    if form == "cl":
        return source
    return subprocess.check_output([*_CLANG.split(), *_LEVELS[form].split()], input=source, text=True)


def rewritten(text: str, form: str) -> tuple[str, list[str]]:
    """The text after both rules, and their warnings."""
    kernel = Kernel("k", Stack("pyopencl" if form == "cl" else "llvmlite"))
    with journal.listening() as events, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for rule in RULES:
            text = pipeline.apply(rule, "opencl-c" if form == "cl" else "llvm", text, kernel, "last")
    return text, [event.detail for event in events if event.action == "problem"]


def _bits(worker: Worker, text: str, form: str, seed: int) -> list[bytes] | str:
    """What four launches leave, or why one failed."""
    program: str | bytes = text
    if form != "cl":
        program = subprocess.check_output(["llvm-as-15", "-", "-o", "-"], input=text.encode())
    rng, left = np.random.default_rng(seed), []
    for n, pick in ((0, 0), (1, 1), (3, 0), (4, 1)):
        buffers = rng.integers(0, 256, (3, ITEMS * SLOTS * LARGEST_RECORD), dtype=np.uint8)
        outcome = worker.run(Launch(program, (ITEMS,), (ITEMS,), [*buffers, np.int32(n), np.int32(pick)]))
        if outcome.failure:
            return f"{outcome.failure} {outcome.log}"
        left += [buffer.tobytes() for buffer in outcome.buffers]
    return left


def sweep(seeds: Iterable[int], form: str, folder: Path) -> tuple[Counter[str], list[tuple[int, int]]]:
    """Count the verdicts, and give each clean, edited kernel's instructions before and after."""
    worker = Worker({"XDG_CACHE_HOME": str(folder), "POCL_CACHE_DIR": str(folder / "pocl"), "KSHIM": "0"})
    counts, sizes = Counter[str](), []

    def compiled(text: str) -> ocloc.Output:
        return kept(folder, text, lambda: ocloc.compile_kernel(text, f".{form[:2]}"))

    def bits(text: str, seed: int) -> list[bytes] | str:
        return kept(folder, (worker.driver, seed, text), lambda: _bits(worker, text, form, seed))

    for seed in seeds:
        text = text_of(seed, form)
        try:
            before = compiled(text)
        except RuntimeError as error:
            print(f"seed {seed}: not compiled: {' '.join(str(error).split())[:100]}", flush=True)
            counts["refused by the translator or IGC as it is"] += 1
            continue
        result, warned = rewritten(text, form)
        after, faults = compiled(result), []
        if after.faulty_moves:
            faults.append("FAULT KEPT" if before.faulty_moves else "FAULT GAINED")
        if result != text:
            old, new = bits(text, seed), bits(result, seed)
            faults += ["NOT RUN"] if isinstance(old, str) else ["OTHER BITS"] * (old != new)
            sizes += [(before.instructions, after.instructions)] * (not before.faulty_moves)
        if faults or warned:
            print(f"seed {seed}:", *faults, *warned, flush=True)
        verdict = (
            f"{'faulty' if before.faulty_moves else 'clean'}, {'untouched' if result == text else 'edited'}"
        )
        counts.update([verdict, *faults, *["warned"] * bool(warned)])
    worker.close()
    return counts, sizes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--form", choices=["cl", *_LEVELS], default="cl")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each result; use one for each IGC")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (args.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        counts, sizes = sweep(range(args.first, args.first + args.count), args.form, folder)
    print(*(f"{count:5} {what}" for what, count in sorted(counts.items())), sep="\n")
    if sizes:
        ratios, (old, new) = [after / before for before, after in sizes], map(sum, zip(*sizes, strict=True))
        spread = f"median {statistics.median(ratios):.2f}, most {max(ratios):.2f}"
        print(f"instructions of the clean, edited kernels: {old} before, {new} after; {spread}")
    if not any(what.startswith("faulty") for what in counts):
        print("No kernel had the fault, so this IGC may not be an affected one.")
    return int(any(what.isupper() for what in counts))


if __name__ == "__main__":
    sys.exit(main())
