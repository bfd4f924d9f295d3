"""What a right program can notice of its run, and how its runs with and without kshim are compared."""

from dataclasses import dataclass, field


@dataclass
class Observation:
    values: dict[str, str] = field(default_factory=dict)
    """The `compare.bits` of results, errors, and arguments after the call."""
    signatures: list[str] = field(default_factory=list)
    """Of the program's own Numba functions, with their result types."""
    warnings: list[str] = field(default_factory=list)
    cached: int = 0
    """How many of those signatures belong to a function with `cache=True`."""
    cache_hits: int = 0
    allocations: int = 0
    leaks: int = 0
    """Blocks of Numba's runtime that outlive a call and its result."""
    held: int = 0
    """References to the arguments that outlive a call and its result."""


def harm(plain: Observation, patched: Observation) -> dict[str, str]:
    """Each way in which a right program fares otherwise under kshim, by the name of the field."""
    found: dict[str, str] = {}
    for path in {**plain.values, **patched.values}:
        if (before := plain.values.get(path)) != (after := patched.values.get(path)):
            found.setdefault("values", f"{path} is {after}, and {before} without kshim")
    # A cure may compile a function that the bug had left out, or a further version on trial.
    compiled = {each.partition("(")[0] for each in patched.signatures}
    lost = [each for each in plain.signatures if each not in patched.signatures]
    if lost := [each for each in lost if each.partition("(")[0] in compiled]:
        found["signatures"] = f"{lost} without kshim, {patched.signatures} with it"
    if new := [each for each in patched.warnings if each not in plain.warnings]:
        found["warnings"] = f"{new} only with kshim"
    for name, sign in (("cache_hits", -1), ("allocations", 1), ("leaks", 1), ("held", 1)):
        if sign * abs(getattr(patched, name)) > sign * abs(getattr(plain, name)):
            found[name] = f"{getattr(patched, name)} with kshim, {getattr(plain, name)} without"
    return found
