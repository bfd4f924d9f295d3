"""How `kshim verify` compares results, which is how the matrix does."""

from kshim.memory.compare import differing, leaves

__all__ = ["differing", "leaves"]
