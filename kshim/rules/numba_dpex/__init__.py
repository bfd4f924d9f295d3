"""Rules for numba-dpex."""
