"""Results as grids of bugs by stacks, one for each host. Every report draws these."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kshim.core.gate import release
from kshim.matrix import verdicts
from kshim.matrix.results import Cell, Results

CONTROLS = "healthy controls"


@dataclass(frozen=True)
class Square:
    """The cases of one bug on one stack."""

    cells: Sequence[Cell]

    @property
    def verdict(self) -> str:
        return min((cell.verdict for cell in self.cells), key=verdicts.ALL.index, default="")

    @property
    def label(self) -> str:
        """The most telling verdict, with its share where the cases differ."""
        count = sum(cell.verdict == self.verdict for cell in self.cells)
        return self.verdict if count == len(self.cells) else f"{self.verdict} {count}/{len(self.cells)}"


@dataclass(frozen=True)
class Grid:
    host: str
    stacks: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Square]]]

    def labels(self) -> list[list[str]]:
        return [[bug, *(square.label for square in squares)] for bug, squares in self.rows]


def grids(results: Results) -> list[Grid]:
    made = []
    for host in sorted({stack.host for stack in results.stacks.values()}):
        stacks = sorted(
            (name for name, stack in results.stacks.items() if stack.host == host), key=_by_version
        )
        cells = [cell for _, cell in sorted(results.cells.items()) if cell.stack in stacks]
        bugs = sorted(
            {bug for cell in cells for bug in _rows_of(cell)}, key=lambda bug: (bug == CONTROLS, bug)
        )
        rows = [
            (bug, [Square([c for c in cells if c.stack == stack and bug in _rows_of(c)]) for stack in stacks])
            for bug in bugs
        ]
        made.append(Grid(host, stacks, rows))
    return made


def _rows_of(cell: Cell) -> Sequence[str]:
    return cell.bugs or (CONTROLS if "/control__" in cell.case else cell.case,)


def _by_version(stack: str) -> tuple[str, tuple[int, ...]]:
    name, _, tail = stack.rpartition("-")
    version = release(tail)
    return (name, version.release) if version else (stack, ())


def tally(results: Results) -> str:
    counts = Counter(cell.verdict for cell in results.cells.values())
    return (
        ", ".join(f"{counts[verdict]} {verdict}" for verdict in verdicts.ALL if counts[verdict]) or "no cells"
    )
