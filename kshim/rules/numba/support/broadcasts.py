"""The blocks in which `parallel-broadcast` lets any size that is 1 at run time broadcast."""

from typing import Any


def broadcasting_labels(analysis: Any) -> set[int]:
    """Of one of Numba's array analyses. Another rule may add to them, to no effect if that rule is off."""
    labels: set[int] = vars(analysis).setdefault("kshim_broadcasting", set())
    return labels
