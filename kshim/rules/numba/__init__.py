"""Rules for Numba."""
