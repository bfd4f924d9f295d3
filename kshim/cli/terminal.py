"""Tables and lines for the terminal. Whatever goes in stays text: no markup, no control codes."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kshim.core.text import printable


def progress(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        table.add_column(Text(printable(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 400  # one row a line, for grep and CI logs
    _print(table, console)


def print_list(title: str, rows: Iterable[tuple[str, str]]) -> None:
    """Names with their descriptions, within the terminal's width."""
    grid = Table.grid(padding=(0, 2), pad_edge=True)
    grid.add_column(overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    print(printable(title))
    _print(grid, Console())
    print()


def _print(table: Table, console: Console) -> None:
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
