"""The blocks in which `parallel-broadcast` lets any size that is 1 at run time broadcast."""

from kshim.ir.hints import Analysis
from kshim.ir.notes import Note

_labels = Note[set[int]]("broadcasting")


def broadcasting_labels(analysis: Analysis) -> set[int]:
    """Of one of Numba's array analyses. Another rule may add to them, to no effect if that rule is off."""
    return _labels.ensure(analysis, set)
