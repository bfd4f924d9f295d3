"""Write a rewritten kernel to the `KSHIM_DUMP` folder: before, after and the diff."""

import re
from difflib import unified_diff
from hashlib import sha256
from pathlib import Path

from kshim.core import documents


def write(folder: str, rule: str, kernel: str, before: str, after: str) -> None:
    # Names come from the content, so processes that share the folder cannot overwrite each other's work.
    digest = sha256(f"{kernel}\0{before}\0{after}".encode(errors="replace")).hexdigest()[:12]
    stem = re.sub(r"[^\w.-]+", "_", f"{kernel[-80:].strip('.') or 'kernel'}.{rule}.{digest}", flags=re.ASCII)
    diff = unified_diff(before.splitlines(), after.splitlines(), "before", "after", lineterm="")
    for suffix, text in (("before", before), ("after", after), ("diff", "\n".join(diff) + "\n")):
        documents.write_text(Path(folder, f"{stem}.{suffix}"), text)
