"""The variable that says which segments of a fused loop a launch runs: one bit for each."""

NAME = "kshim_segments"
ALL = -1
