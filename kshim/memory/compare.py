"""Flatten results and find where they differ. Reproducers carry these functions, so each stands alone."""

from typing import Any

import numpy as np


def leaves(value: Any, label: str) -> dict[str, Any]:
    """Every array and number within a value, by the way to it."""
    if hasattr(value, "sycl_queue"):
        value = value.asnumpy()
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        parts = [(f".{name}", value[name]) for name in value.dtype.names]
    elif isinstance(value, np.ndarray | np.generic | int | float | complex | str | bytes | None):
        return {label: np.asarray(value)}
    elif hasattr(value, "items"):
        parts = [(f"[{np.asarray(key).tolist()!r}]", item) for key, item in value.items()]
    elif isinstance(value, set):
        parts = [(f"[{at}]", item) for at, item in enumerate(sorted(value))]
    elif hasattr(value, "__len__") and hasattr(value, "__getitem__"):
        parts = [(f"[{at}]", item) for at, item in enumerate(value)]
    else:
        return {}
    return {path: leaf for step, item in parts for path, leaf in leaves(item, label + step).items()}


def differing(got: Any, want: Any, tolerance: Any) -> Any:
    """Which elements differ by more than `tolerance`, which may be infinite. NaN equals NaN."""
    if got is None or want is None or got.shape != want.shape:
        return np.True_
    with np.errstate(all="ignore"):
        unequal = np.asarray((got != want) & ~((got != got) & (want != want)))
        if got.dtype.kind in "fc" and want.dtype.kind in "fciub":
            unequal = unequal & ~(np.abs(got - want) <= tolerance)
    return unequal & ~np.isinf(tolerance)
