"""Sizes, indices and functions that go wrong only under `parallel=True`."""
