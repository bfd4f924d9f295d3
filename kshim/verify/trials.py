"""Run a command under chosen rules, and find the smallest choice that gives an outcome."""

import glob
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from kshim import verify
from kshim.core import journal
from kshim.errors import KshimError
from kshim.hooks.launch import environment

T = TypeVar("T")


@dataclass(frozen=True)
class Trial:
    """`status` is None after a timeout. `fired` holds each rule with the kernels that it changed."""

    status: int | None
    fired: dict[str, list[str]]
    output: str


def attempt(command: Sequence[str], timeout: float | None, **variables: str) -> Trial:
    """Run with these `KSHIM_*` variables. The user's own choice of rules to leave out does not apply."""
    dropped = ("KSHIM", "KSHIM_DISABLE", "KSHIM_ONLY", verify.VARIABLE)
    env = {name: value for name, value in environment().items() if name not in dropped}
    with tempfile.TemporaryDirectory(prefix="kshim-") as folder, tempfile.TemporaryFile() as log:
        # A kernel that comes from a cache is not compiled, and would hide the rules that it needs.
        env |= {"KSHIM_JOURNAL": folder, "NUMBA_CACHE_DIR": os.path.join(folder, "cache"), **variables}
        try:
            status = subprocess.call(
                command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=timeout
            )
        except subprocess.TimeoutExpired:
            status = None
        except OSError as error:
            raise KshimError(f"{command[0]}: {error.strerror}") from None
        fired: dict[str, list[str]] = {}
        for event in journal.gather(folder):
            if event.action == "fired" and event.kernel not in fired.setdefault(event.rule, []):
                fired[event.rule].append(event.kernel)
        log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
        return Trial(status, fired, log.read().decode(errors="replace"))


def literal(kernel: str) -> str:
    """A glob for exactly this kernel that a comma-separated setting can hold."""
    return glob.escape(kernel).replace(",", "?")


def smallest(items: Sequence[T], enough: Callable[[Sequence[T]], bool]) -> list[T]:
    """A subset that is enough and from which no item can go, given that all are enough and none is not.

    Bisection finds the last item that is needed, then the next before it, and so on.
    """
    needed: list[T] = []
    rest = list(items)
    while rest:
        low, high = 1, len(rest)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if enough([*rest[:middle], *needed]) else (middle + 1, high)
        needed.insert(0, rest[low - 1])
        rest = rest[: low - 1]
        if rest and enough(needed):
            break
    return needed
