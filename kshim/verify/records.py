"""What a watched process writes down about each checked call."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Identity:
    host: str
    kernel: str
    file: str
    line: int


@dataclass(frozen=True)
class Record(Identity):
    """`status` is agreed, differs, doubted, raised or unchecked. `reason` says why, or may excuse it.

    A record whose status is called only counts: it stands for so many `calls`, checked or not.
    """

    status: str
    reason: str = ""
    arguments: Sequence[str] = ()
    where: str = ""
    got: str = ""
    want: str = ""
    reproducer: str = ""
    callees: Sequence[str] = ()
    reference: str = ""
    calls: int = 0


def write(folder: str, record: Record) -> None:
    with open(os.path.join(folder, f"{os.getpid()}.jsonl"), "a", encoding="utf-8") as file:
        file.write(json.dumps(asdict(record)) + "\n")


def by_kernel(folder: Path) -> list[list[Record]]:
    kernels: dict[tuple[str, str, int], list[Record]] = {}
    for path in sorted(folder.glob("*.jsonl")):
        # A process that was killed may have left half a line.
        for line in path.read_text("utf-8").split("\n")[:-1]:
            record = Record(**json.loads(line))
            kernels.setdefault((record.kernel, record.file, record.line), []).append(record)
    return list(kernels.values())
