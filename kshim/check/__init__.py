"""Consult the tables about an environment or a lock file, without importing a host."""
