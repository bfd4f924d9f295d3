"""What Numba's rules share."""
