"""The cases that ship with kshim, and those that users' tables name."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from kshim.core.documents import COMPAT, code_digest, read_text
from kshim.core.hosts import HOSTS
from kshim.core.tables import Bug

FOLDER = COMPAT / "cases"

_HOST_OF = {folder: name for name, host in HOSTS.items() for folder in host.cases}


@dataclass(frozen=True)
class Case:
    """A small program, with the bugs that it shows. A control shows none."""

    name: str
    host: str
    path: Path
    bugs: tuple[Bug, ...]

    @property
    def control(self) -> bool:
        return self.path.name.startswith("control__")

    @property
    def digest(self) -> str:
        return code_digest(read_text(self.path).splitlines())

    @property
    def enable(self) -> str:
        """What the patched run adds to `KSHIM_ENABLE`."""
        return "*" if self.control else ",".join(sorted({bug.rule for bug in self.bugs if not bug.default}))


def load(bugs: Sequence[Bug], folders: Sequence[Path] = ()) -> list[Case]:
    """Every case under the built-in folder and `folders`, each of which holds one folder a host."""
    cases = {}
    for root in (FOLDER, *folders):
        for path in sorted(root.glob("*/*")):
            if path.suffix in (".py", ".cl", ".ll") and path.parent.name in _HOST_OF:
                name, host = f"{path.parent.name}/{path.stem}", _HOST_OF[path.parent.name]
                shown = tuple(bug for bug in bugs if bug.host == host and names(bug, name))
                cases[name] = Case(name, host, path.resolve(), shown)
    return list(cases.values())


def names(bug: Bug, case: str) -> bool:
    return any(
        fnmatchcase(case, glob.removesuffix(".py").removesuffix(".cl").removesuffix(".ll"))
        for glob in bug.cases
    )
