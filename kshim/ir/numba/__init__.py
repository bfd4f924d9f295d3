"""Analyse and edit Numba IR."""
