"""The variable that says which segments of a fused loop a launch runs: one bit for each."""

from kshim.ir.notes import Note

NAME = "kshim_segments"
ALL = -1
SEGMENTS = Note[tuple[str, int]]("segments")
"""On the block that sets up such a loop: that variable's name, and the number of segments."""
