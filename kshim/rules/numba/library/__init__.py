"""NumPy functions and builtins that Numba implements wrongly."""
