"""Blunt workarounds, for a kernel that no other rule cures."""
