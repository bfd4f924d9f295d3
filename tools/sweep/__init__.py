"""Compare each function of Numba's library with the interpreter."""
