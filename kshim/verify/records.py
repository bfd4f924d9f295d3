"""What a watched process writes down about each checked call."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Record:
    """`status` is agreed, differs, raised or unchecked. `reason` says why, or may excuse a difference."""

    host: str
    kernel: str
    file: str
    line: int
    status: str
    reason: str = ""
    arguments: Sequence[str] = ()
    where: str = ""
    got: str = ""
    want: str = ""
    reproducer: str = ""
    callees: Sequence[str] = ()


def by_kernel(folder: Path) -> list[list[Record]]:
    kernels: dict[tuple[str, str, int], list[Record]] = {}
    for path in sorted(folder.glob("*.jsonl")):
        # A process that was killed may have left half a line.
        for line in path.read_text("utf-8").split("\n")[:-1]:
            record = Record(**json.loads(line))
            kernels.setdefault((record.kernel, record.file, record.line), []).append(record)
    return list(kernels.values())
