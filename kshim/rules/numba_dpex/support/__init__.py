"""What numba-dpex's rules share."""
