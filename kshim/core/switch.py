"""What `import kshim` finds out before it loads any setting: whether it is wanted, and who asked."""

import os
import sys

ON_WORDS = ("1", "on", "true", "yes")
OFF_WORDS = ("0", "off", "false", "no")

QUIET = "kshim_quiet" in sys.modules
"""A library has imported kshim, through `kshim_quiet`."""
AT_START = hasattr(sys, "kshim_at_start")
"""Python itself has, through the file that `kshim enable` writes."""


def is_off() -> bool:
    return os.environ.get("KSHIM", "").strip().lower() in OFF_WORDS
