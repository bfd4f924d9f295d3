"""Run a program for each report in Numba's tracker, with and without kshim."""
