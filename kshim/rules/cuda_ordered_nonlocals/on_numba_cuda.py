"""The cures for Numba, aimed at numba-cuda's copy of its compiler."""

from kshim.rules._cuda_compiler import cures_of

CURES = cures_of("ordered-nonlocals")
