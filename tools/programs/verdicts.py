"""What kshim did to a program, from its outcomes without kshim and with it.

Each placement is judged by itself: a program that Numba gets wrong for overlapping arguments can still be
harmed for distinct ones.
"""

from __future__ import annotations

from typing import Any

from kshim.matrix.harm import Observation, harm

Record = dict[str, Any]

FINDINGS = ("harmed", "still wrong", "warned")
VERDICTS = (*FINDINGS, "cured", "refused anyway", "leaks anyway", "right")
"""A program gets the first that holds for one of its placements."""

_RIGHT_VALUES = ("right", "leak")


def needs_plain_run(on: Record) -> bool:
    """A run that gives the interpreter's very bits, with no leak and no warning, has done no harm."""
    return (
        on["outcome"] != "right"
        or bool(on["problems"])
        or not all(x["exact"] for x in on["placements"].values())
    )


def _judge(off: Record, on: Record) -> str:
    leaks_more = abs(on.get("leaked", 0)) > abs(off.get("leaked", 0))
    if off["outcome"] in _RIGHT_VALUES:
        if on["outcome"] not in _RIGHT_VALUES or on["bits"] != off["bits"] or leaks_more:
            return "harmed"
        return (
            "right" if off["outcome"] == "right" else "cured" if on["outcome"] == "right" else "leaks anyway"
        )
    if on["outcome"] in _RIGHT_VALUES:
        # A run that did not end has no count of leaks to compare with.
        return "still wrong" if leaks_more and "leaked" in off else "cured"
    return "refused anyway" if off["outcome"] == on["outcome"] == "refused" else "still wrong"


def verdict(off: Record | None, on: Record) -> str | None:
    """None if it takes the run without kshim to tell. Without that run, `right` includes the cured."""
    if off is None:
        return None if needs_plain_run(on) else "right"
    # An outcome with no placements, as of a program that did not compile, holds for all.
    without, patched = off.get("placements", {}), on.get("placements", {})
    found = {_judge(without.get(name, off), patched.get(name, on)) for name in {*without, *patched} or [""]}
    if (
        off["outcome"] in _RIGHT_VALUES
        and "seen" in on
        and harm(*(Observation(**x["seen"]) for x in (off, on)))
    ):
        found.add("harmed")
    if on.get("problems"):
        found.add("harmed" if off["outcome"] in _RIGHT_VALUES else "warned")
        found.discard("still wrong")  # it is no longer silent
    return min(found, key=VERDICTS.index)
