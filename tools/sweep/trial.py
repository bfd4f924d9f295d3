"""Compile one expression for one variant, and hold its results against the interpreter's."""

import cmath
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, typeof

from kshim.memory.compare import difference, differing
from tools.sweep import calls, values

TRIALS = 120
TRIALS_OF_TEXT = 600
OUTCOMES = ("wrong", "zero sign", "raises", "right", "refused", "no reference")
"""An expression gets the first of these that any of its trials got."""


def run(call: str, variant: str) -> tuple[str, dict[str, Any]]:
    """The outcome, with the count of each kind of trial and the shortest examples of the worst kind."""
    names = calls.variables(call)
    scope = {"np": np, "math": math, "cmath": cmath}
    function = eval(f"lambda {', '.join(names)}: {call}", scope)
    compiled, counts, examples = None, Counter[str](), dict[str, set[str]]()
    trials = 8 if "every" in names else TRIALS_OF_TEXT if "text" in names else TRIALS
    # A call may change its operands, so each side has its own, and a third set is kept for the report.
    copies = (values.operands(names, variant, trials) for _ in range(3))
    for given, theirs, ours in zip(*copies, strict=True):
        try:
            want = [function(*_for_the_interpreter(call, theirs)), *theirs]
        except Exception:
            continue
        compiled = compiled or _compiled(function, ours, variant)
        if compiled is None:
            return "refused", {}
        try:
            got = [compiled(*ours), *ours]
            outcome = "wrong" if _is_a_view(*got) and not _is_a_view(*want) else verdict(got, want)
        except Exception as error:
            got, outcome = [repr(error)], "wrong" if str(error) == "index is out of bounds" else "raises"
        counts[outcome] += 1
        if outcome != "right":
            examples.setdefault(outcome, set()).add(_example(given, got, want))
    worst = next((outcome for outcome in OUTCOMES if counts[outcome]), "no reference")
    return worst, {
        "counts": counts,
        "examples": sorted(examples.get(worst, ()), key=lambda e: (len(e), e))[:4],
    }


def _is_a_view(result: Any, *operands: Any) -> bool:
    """A write to such a result changes an operand."""
    arrays = [each for each in operands if isinstance(each, np.ndarray)]
    return isinstance(result, np.ndarray) and any(np.shares_memory(result, each) for each in arrays)


def _for_the_interpreter(call: str, operands: list[Any]) -> list[Any]:
    """Numba has one type for Python's and NumPy's scalars. Outside NumPy, Python's meaning counts."""
    if "np." in call:
        return operands
    return [
        each.item() if isinstance(each, np.generic) and each.dtype.kind not in "mM" else each
        for each in operands
    ]


def _compiled(function: Callable[..., Any], operands: list[Any], variant: str) -> Callable[..., Any] | None:
    """One signature serves all trials, also those whose arrays are so small that they have every layout."""
    layout = variant.partition("/")[2].replace("R", "A") or "C"
    kinds = [typeof(each) for each in operands]
    signature = tuple(
        kind.copy(layout=layout)
        if name not in values.FIXED and getattr(kind, "ndim", 0) > (layout == "F")
        else kind
        for name, kind in zip(function.__code__.co_varnames, kinds, strict=True)
    )
    try:
        return njit(function).compile(signature)
    except Exception:
        return None


def verdict(got: Any, want: Any) -> str:
    """Rounding is no difference, nor is the type of equal values."""
    if isinstance(want, list | tuple):
        if not isinstance(got, list | tuple) or len(got) != len(want):
            return "wrong"
        return min(map(verdict, got, want), key=OUTCOMES.index, default="right")
    if want is None or isinstance(want, str | bytes):
        return "right" if got == want else "wrong"
    got, want = np.asarray(got), np.asarray(want)
    if got.shape != want.shape:
        return "wrong"
    if {got.dtype.kind, want.dtype.kind} & {"m", "M"}:
        is_same = got.dtype.kind == want.dtype.kind and not difference(got, want, types=False)
        return "right" if is_same else "wrong"
    sizes = [each.real.itemsize for each in (got, want) if each.dtype.kind in "fc"]
    tolerance = {2: 1e-2, 4: 1e-4}.get(min(sizes), 1e-7) if sizes else 0
    if not tolerance:
        return "wrong" if difference(got, want, types=False) else "right"
    got, want = got.astype(complex), want.astype(complex)
    if differing(got, want, tolerance * (1 + np.where(np.isfinite(want), np.abs(want), 0))).any():
        return "wrong"
    signs = np.signbit(got.real) != np.signbit(want.real)
    return "zero sign" if np.any(signs & (got == 0) & (want == 0)) else "right"


def _example(given: list[Any], got: list[Any], want: list[Any]) -> str:
    """Of a long elementwise result, only the first item that differs is shown."""
    got_one, want_one = got[0], want[0]
    if isinstance(got_one, tuple) and isinstance(want_one, tuple) and np.size(given[0]) > 50:
        got_one, want_one = got_one[0], want_one[0]
    arrays = [each for each in (got_one, want_one) if isinstance(each, np.ndarray) and each.ndim == 1]
    if len(arrays) == 2 and len(got_one) == len(want_one) == np.size(given[0]) > 50:
        at = min(range(len(got_one)), key=lambda i: OUTCOMES.index(verdict(got_one[i], want_one[i])))
        given, got_one, want_one = [g[at] if np.ndim(g) else g for g in given], got_one[at], want_one[at]
    return f"{_text(given)}: got {_text(got_one)}, want {_text(want_one)}"


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_text, value))})"
    array = np.asarray(value)
    array = array.astype(str) if array.dtype.kind in "mM" else array
    return str(array.tolist())[:200] if array.size else f"empty{array.shape}"
