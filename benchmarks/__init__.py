"""Benchmarks: each prints ratios from one run. Start one with `python -m benchmarks.NAME`."""
