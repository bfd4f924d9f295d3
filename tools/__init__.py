"""Long checks that stay outside CI. Start one with `python -m tools.NAME`."""
