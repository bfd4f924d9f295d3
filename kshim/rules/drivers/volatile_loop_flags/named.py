"""Variables that the user marks by name."""

import os
from dataclasses import dataclass
from fnmatch import fnmatchcase

from kshim.core import journal
from kshim.errors import KshimError


@dataclass(frozen=True)
class Mark:
    """A variable in the kernels that a glob names, or in the helpers that they call."""

    variable: str
    kernel: str

    def names(self, kernel: str) -> bool:
        return fnmatchcase(kernel, self.kernel)


_from_python: dict[Mark, None] = {}


def mark_volatile(*variables: str, kernel: str = "*") -> None:
    """Have `volatile-loop-flags` treat these private scalars as flags, in programs built from now on.

    `kernel` is a glob of kernel names. `KSHIM_VOLATILE=variable@kernel,...` does the same.
    """
    _from_python.update(dict.fromkeys([_mark(variable, kernel) for variable in variables]))


def marks() -> list[Mark]:
    found = list(_from_python)
    for item in filter(str.strip, os.environ.get("KSHIM_VOLATILE", "").split(",")):
        variable, _, kernel = item.partition("@")
        try:
            found.append(_mark(variable, kernel))
        except KshimError as error:
            journal.complain(f"KSHIM_VOLATILE: {error}; write variable@kernel, with commas between")
    return found


def report_missing(mark: Mark, kernel: str) -> None:
    """A mark for all kernels is expected to miss some. One for a certain kernel is not."""
    if kernel == mark.kernel:
        journal.complain(f"{mark.variable!r} is marked volatile, but {kernel} has no such private scalar")


def _mark(variable: str, kernel: str) -> Mark:
    if not isinstance(variable, str) or not variable.strip().replace(".", "_").isidentifier():
        raise KshimError(f"{variable!r} is not the name of a variable")
    return Mark(variable.strip(), kernel.strip() or "*")
