"""Where a rule from another package reports that it has changed a kernel."""

from kshim.core.journal import fired

__all__ = ["fired"]
