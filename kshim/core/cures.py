"""The parts from which a rule is made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from kshim.core.stack import Stack

STAGES = ("early", "last")


@dataclass(frozen=True)
class Kernel:
    """What a rewrite may know besides the text: its name, its target and the compiler's options."""

    name: str
    stack: Stack
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rewrite:
    """A pure function from kernel text to kernel text. Equal text means no match.

    LLVM IR passes by twice where a host has both stops: `early`, before LLVM optimises it, and `last`,
    just before the SPIR-V translator or NVVM.
    """

    apply: Callable[[str, Kernel], str]
    stage: Literal["early", "last"] = "early"


@dataclass(frozen=True)
class Pass:
    """A step on Numba IR, next to one of Numba's own passes (`module:Class`).

    `run` takes the compiler's state and says whether it changed the function. `guards` says that it only adds
    run-time tests, with what must happen if they fail.
    """

    anchor: str
    run: Callable[[Any], bool]
    where: Literal["before", "after"] = "before"
    guards: bool = False


@dataclass(frozen=True)
class Patch:
    """A wrapper for a host's own function (`module:name` or `module:Class.name`).

    `wrap` takes the original and returns what replaces it. It is installed only if the original's
    leading parameters are `params`; None skips that check. An `optional` target may be missing.
    """

    target: str
    params: tuple[str, ...] | None
    wrap: Callable[[Any], Any]
    optional: bool = False


Cure = Rewrite | Pass | Patch


@dataclass(frozen=True)
class Rule:
    """A rule from another package, offered through the `kshim.rules` entry point.

    `cures` is keyed by host or by text form. `tables` are the paths of its compat tables. Raise
    `version` when the cures change, so that kernel caches are not reused.
    """

    id: str
    doc: str
    cures: Mapping[str, Sequence[Cure]]
    tables: Sequence[str] = ()
    version: str = "1"
    advice: str = ""
    """How a program avoids the bug without kshim."""
