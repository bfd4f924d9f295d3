"""Numba's optimisers compare variable names where memory matters."""
