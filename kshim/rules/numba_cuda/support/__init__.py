"""What numba-cuda's rules share."""
