"""Write the index of the rules, the rule reference, the page of the matrix and the counts in the docs.

    python -m tools.generate [--check]

It needs Numba, to list the functions that library rules override.
"""

import argparse
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import kshim
from kshim.core import documents
from kshim.errors import KshimError
from tools.generate import index

ROOT = Path(__file__).parents[2]


def generated() -> Iterator[tuple[Path, str]]:
    """The index comes first, and the pages are made from what has been written there."""
    yield index.PATH, index.text()
    yield from import_module("tools.generate.pages").pages(ROOT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file would change")
    check, is_stale = parser.parse_args().check, False
    kshim.uninstall()  # the hooks would read the old index
    try:
        for path, text in generated():
            if not path.is_file() or documents.read_text(path) != text:
                is_stale = True
                print(
                    path.relative_to(ROOT),
                    "is out of date: run python -m tools.generate" if check else "written",
                )
                if not check:
                    documents.write_text(path, text)
    except KshimError as error:
        print(error, file=sys.stderr)
        return 2
    return int(check and is_stale)


if __name__ == "__main__":
    sys.exit(main())
