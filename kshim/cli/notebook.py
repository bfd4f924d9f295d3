"""Run the code cells of an .ipynb file in IPython, in this process, up to the first that fails."""

import os
import sys

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


def main(path: str) -> int:
    try:
        cells = nbformat.read(path, as_version=4).cells
    except Exception as error:
        print(f"kshim: {path}: not a notebook: {error}", file=sys.stderr)
        return 2
    # As in Jupyter, a notebook runs in its own folder and imports from there.
    os.chdir(os.path.dirname(os.path.abspath(path)))
    sys.path.insert(0, os.getcwd())
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    code = (cell.source for cell in cells if cell.cell_type == "code")
    return int(not all(shell.run_cell(source, store_history=True).success for source in code))


if __name__ == "__main__":
    sys.argv = sys.argv[1:]
    sys.exit(main(sys.argv[0]))
