"""The `KSHIM` variable, which `import kshim` reads before it loads any other setting."""

import os

ON_WORDS = ("1", "on", "true", "yes")
OFF_WORDS = ("0", "off", "false", "no")


def is_off() -> bool:
    return os.environ.get("KSHIM", "").strip().lower() in OFF_WORDS
