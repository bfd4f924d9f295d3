"""The results file: what was seen of each case on each stack."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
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
    source: str = ""
    """A digest of the case."""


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


@dataclass(frozen=True)
class _File:
    format: int
    stacks: list[dict[str, Any]]
    cells: list[dict[str, Any]]


@dataclass(frozen=True)
class _NamedStack:
    id: str
    host: str
    versions: dict[str, Any]
    device: dict[str, str]


def to_json(results: Results) -> str:
    """One line a stack and a cell, so that a change to a recorded file reads as a diff."""
    stacks = [json.dumps({"id": name, **asdict(stack)}) for name, stack in sorted(results.stacks.items())]
    filled = partial(asdict, dict_factory=lambda pairs: {key: value for key, value in pairs if value})
    cells = [json.dumps(filled(cell)) for _, cell in sorted(results.cells.items())]
    lines = ",\n".join
    return f'{{"format": {FORMAT},\n"stacks": [\n{lines(stacks)}\n],\n"cells": [\n{lines(cells)}\n]}}\n'


def save(path: Path, results: Results) -> None:
    """The file that ships with kshim holds only the verdicts, and not the values and diffs behind them."""
    if path.resolve() == RECORDED:
        results = Results(results.stacks, dict(results.cells))
        for key, cell in results.cells.items():
            unpatched, patched = (run and Run(run.status) for run in (cell.unpatched, cell.patched))
            results.cells[key] = replace(cell, want="", diff="", unpatched=unpatched, patched=patched)
    documents.write_text(path, to_json(results))


def load(path: Path) -> Results:
    try:
        document = json.loads(documents.read_text(path))
    except ValueError as error:
        raise KshimError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise KshimError(f"{path}: not a results file: it must hold a JSON object")
    documents.check_format(path, document, FORMAT)
    results, content = Results(), documents.converted(str(path), document, _File)
    for number, entry in enumerate(content.stacks, 1):
        stack = documents.converted(f"{path}: stack {number}", entry, _NamedStack)
        results.stacks[stack.id] = Stack(stack.host, stack.versions, stack.device)
    for number, entry in enumerate(content.cells, 1):
        cell = documents.converted(where := f"{path}: cell {number}", entry, Cell)
        for key, known in (("verdict", verdicts.ALL), ("stack", results.stacks)):
            if entry[key] not in known:
                raise KshimError(f"{where}: {documents.unknown(key, entry[key], known)}")
        results.cells[cell.stack, cell.case] = cell
    return results
