"""The results file: what was seen of each case on each stack."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kshim.core import documents
from kshim.core.documents import COMPAT
from kshim.core.stack import Stack
from kshim.errors import KshimError
from kshim.matrix import verdicts
from kshim.matrix.verdicts import Run

FORMAT = 1
RECORDED = COMPAT / "results.json"


@dataclass(frozen=True)
class Cell:
    stack: str
    case: str
    verdict: str
    reason: str = ""
    bugs: tuple[str, ...] = ()
    gated: bool = False
    want: str = ""
    unpatched: Run | None = None
    patched: Run | None = None
    fired: tuple[str, ...] = ()
    diff: str = ""
    rules: str = ""
    """A digest of the rules that made the cell; see `freshness`."""


@dataclass
class Results:
    """`stacks` holds what each stack really loaded; one that could not be built has only its host."""

    stacks: dict[str, Stack] = field(default_factory=dict)
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)

    def add(self, stack: Stack, cell: Cell) -> None:
        """A stack that one machine lacks does not erase what another machine saw on it."""
        earlier = self.cells.get((cell.stack, cell.case))
        if cell.unpatched or not (earlier and earlier.unpatched):
            self.cells[cell.stack, cell.case] = cell
        if stack.versions or cell.stack not in self.stacks:
            self.stacks[cell.stack] = stack

    def failures(self) -> list[Cell]:
        return [cell for cell in self.cells.values() if cell.verdict in verdicts.FAILING]


def merge(parts: Iterable[Results]) -> Results:
    whole = Results()
    for part in parts:
        for cell in part.cells.values():
            whole.add(part.stacks[cell.stack], cell)
    return whole


def to_json(results: Results) -> str:
    """One line a stack and a cell, so that a change to a recorded file reads as a diff."""
    stacks = [json.dumps({"id": name, **asdict(stack)}) for name, stack in sorted(results.stacks.items())]
    cells = [json.dumps({k: v for k, v in asdict(c).items() if v}) for _, c in sorted(results.cells.items())]
    lines = ",\n".join
    return f'{{"format": {FORMAT},\n"stacks": [\n{lines(stacks)}\n],\n"cells": [\n{lines(cells)}\n]}}\n'


def load(path: Path) -> Results:
    try:
        document = json.loads(documents.read_text(path))
    except ValueError as error:
        raise KshimError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise KshimError(f"{path}: not a results file: it must hold a JSON object")
    documents.check_format(path, document, FORMAT)
    documents.check_keys(str(path), document, {"format": int, "stacks": list[dict], "cells": list[dict]}, {})
    results = Results()
    for number, entry in enumerate(document["stacks"], 1):
        shape = {"id": str, "host": str, "versions": dict, "device": dict[str, str]}
        documents.check_keys(f"{path}: stack {number}", entry, shape, {})
        results.stacks[entry["id"]] = Stack(entry["host"], entry["versions"], entry["device"])
    for number, entry in enumerate(document["cells"], 1):
        cell = _cell(f"{path}: cell {number}", entry, results)
        results.cells[cell.stack, cell.case] = cell
    return results


def _cell(where: str, entry: dict[str, Any], results: Results) -> Cell:
    optional = {"reason": str, "want": str, "diff": str, "gated": bool, "unpatched": dict, "patched": dict}
    optional |= {"bugs": list[str], "fired": list[str], "rules": str}
    documents.check_keys(where, entry, {"stack": str, "case": str, "verdict": str}, optional)
    for key, known in (("verdict", verdicts.ALL), ("stack", results.stacks)):
        if entry[key] not in known:
            raise KshimError(f"{where}: {documents.unknown(key, entry[key], known)}")
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in entry.items()}
    for arm in {"unpatched", "patched"} & entry.keys():
        documents.check_keys(f"{where}: {arm}", entry[arm], {"status": str, "shown": str}, {"bits": str})
        fields[arm] = Run(**entry[arm])
    return Cell(**fields)
