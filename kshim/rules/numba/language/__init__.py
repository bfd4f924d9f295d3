"""Python constructs that Numba's front end reads wrongly."""
