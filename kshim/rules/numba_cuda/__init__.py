"""Rules for numba-cuda."""
