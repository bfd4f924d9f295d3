"""One file a Numba rule, or one folder a rule for other hosts. `kshim.catalog` finds them by name."""
