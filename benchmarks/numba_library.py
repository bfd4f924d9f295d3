"""What the library rules cost a call that Numba gets right.

    python -m benchmarks.numba_library [--only GLOB]

The arms take turns in one process, and their best times are compared.
"""

import argparse
import math
import time
import warnings
from fnmatch import fnmatchcase
from statistics import geometric_mean
from typing import Any

import numba
import numpy as np
from numba import typed

import kshim

ITEMS = 20_000
LINE = "alpha,beta,gamma delta,epsilon zeta,eta,theta iota,kappa"


def _calls() -> dict[str, tuple[Any, ...]]:
    """Each expression, in which `i` counts the repeats, with its operands `a` and `b`."""
    rng = np.random.default_rng(0)
    large, small = rng.integers(1, 1000, ITEMS), rng.integers(1, 50, ITEMS)
    words = typed.List([f"key {i}" for i in range(100)])
    table = typed.Dict()
    table.update(dict.fromkeys(words, 1))
    return {
        "a[i] ** b[i]": (large, small % 5),
        "np.power(a, b)[i]": (large, small % 5),
        "round(a[i]) + math.floor(b[i])": (large, small),
        "np.mod(a, b)[i]": (large, small),
        "np.mod(a, 0.3)[i]": (large / 7, None),
        "np.sign(a)[i]": (large - 500.0, None),
        "np.floor_divide(a, b)[i]": (large, small),
        "np.floor_divide(a, b[0])[i]": (large.astype("m8[s]"), small.astype("m8[s]")),
        "np.cumsum(a)[i]": ((small == 1).astype(np.uint32), None),
        "np.histogram(a, 50)[0][1]": (rng.normal(size=ITEMS), None),
        "np.histogram(a, 50, b)[0][1]": (rng.normal(size=ITEMS), (-3.0, 3.0)),
        "len(str(a[i]))": (large, None),
        "np.median(a)": (large, None),
        "np.linalg.norm(a[:, i])": (np.ones((3, 100)), None),
        "a[i, :2, :2].ravel()[1]": (np.ones((100, 3, 3)), None),
        "np.resize(a, 5000)[i]": (large, None),
        "np.nan_to_num(a)[i]": (large, None),
        "a.sum() + a.mean()": (np.float32(large / 7), None),
        "a[i].sum()": (np.ones((100, 3), np.float32), None),
        "sum([each.item() for each in np.nditer(a[i, :, :3])])": (np.ones((100, 4, 4)), None),
        "a[i][0].isalpha()": (words, None),
        "len(a.partition(b)[2])": (LINE, "eta"),
        "len(set(a))": (large, None),
        "a[i] in {1, 2, 3, b}": (small * 1.0, 4),
        "b[a[i]]": (words, table),
        "a[i].isascii()": (words, None),
        "len(a.split(None, b))": (LINE, 20),
        "len(a.rsplit(b))": (LINE, ","),
        "len(a.replace(b, 'x'))": (LINE, "eta"),
        "len(repr(a))": (LINE, None),
    }


def _compiled(expression: str, operands: tuple[Any, ...]) -> Any:
    function = eval(f"lambda a, b: [{expression} for i in range(100)]", {"np": np, "math": math})
    compiled = numba.njit(function)
    compiled(*operands)
    return compiled


def ratio(expression: str, operands: tuple[Any, ...]) -> float:
    with kshim.configured(disable="*"):
        plain = _compiled(expression, operands)
    arms = [plain, _compiled(expression, operands)]
    assert arms[0](*operands) == arms[1](*operands), expression
    best, end = [math.inf, math.inf], time.perf_counter() + 1
    while time.perf_counter() < end:
        for at, arm in enumerate(arms):
            start = time.perf_counter()
            arm(*operands)
            best[at] = min(best[at], time.perf_counter() - start)
    return best[1] / best[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="*", metavar="GLOB", help="only the expressions that match")
    only, ratios = parser.parse_args().only, []
    # A rule that fails to apply would seem to cost nothing.
    warnings.simplefilter("error", kshim.KshimWarning)
    for expression, operands in _calls().items():
        if fnmatchcase(expression, only):
            ratios.append(ratio(expression, operands))
            print(f"{expression:<56}{ratios[-1]:>8.2f}x", flush=True)
    if not ratios:
        parser.error(f"no expression matches {only}")
    print(f"{'geometric mean':<56}{geometric_mean(ratios):>8.2f}x")


if __name__ == "__main__":
    main()
