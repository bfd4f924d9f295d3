"""Names for the hosts' objects, for annotations. mypy reads them from `stubs/host_types`.

At run time each is `Any`, so that naming a type imports neither a host nor an analysis.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from host_types import *  # noqa: F403
else:

    def __getattr__(name):
        if name.startswith("_"):
            raise AttributeError(name)
        return Any
