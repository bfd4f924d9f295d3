"""What could go wrong if two loops ran as one."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from numba.core import ir

from kshim.ir.numba import bounds, effects, loops, snapshots
from kshim.ir.numba.aliasing import Aliases, Overlap
from kshim.ir.numba.code import flatten, walk
from kshim.ir.numba.views import Views

_ELSEWHERE = "one writes memory that the other uses at other places"


@dataclass(frozen=True)
class Hazard:
    """An access of each loop, to arrays that only a run-time test can tell apart."""

    early: loops.Access
    late: loops.Access

    @property
    def itemwise(self) -> bool:
        return self.early.axes is not None and self.early.axes == self.late.axes


@dataclass(frozen=True)
class Verdict:
    """`copies_suffice` when each hazard is a read of the first loop that the second may overwrite."""

    refusal: str = ""
    hazards: tuple[Hazard, ...] = ()
    copies_suffice: bool = True


def judge(aliases: Aliases, first: Any, second: Any) -> Verdict:
    code = aliases.code
    early, late = loops.accesses(code, first), loops.accesses(code, second)
    writes = [access.touch for access in early if access.write]
    if refusal := _setup_refusal(aliases, first, second, early):
        return Verdict(refusal)

    views = Views.at(code, second)
    hazards, certain = [], False
    for hazard in (Hazard(a, b) for a, b in product(early, late) if a.write or b.write):
        if effects.overlap(aliases, hazard.early.touch, hazard.late.touch) is Overlap.NONE:
            continue
        (one, safe_from), (other, _) = (snapshots.history(code, a.name) for a in (hazard.early, hazard.late))
        if hazard.itemwise and any(views.same(name, other) for name in (one, *safe_from)):
            continue
        testable = code.is_array(one) and code.is_array(other)
        if not testable or views.same(one, other):
            return Verdict(_ELSEWHERE)
        if views.displaced(one, other):
            # A copy of one row is cheaper than a temporary matrix; a whole copy, on one thread, is not.
            if code.type(one).ndim >= code.type(other).ndim:
                return Verdict(_ELSEWHERE)
            certain = True
        hazards.append(hazard)

    copied = [s.value.args[0].name for s in second.init_block.body if snapshots.is_snapshot(code, s)]
    reads = [*(hazard.early.touch for hazard in hazards), *map(effects.Touch, copied)]
    plain = all(hazard.early.direct and not hazard.early.write for hazard in hazards)
    copies_suffice = plain and not effects.conflict(aliases, writes, reads)
    if certain and not copies_suffice:
        return Verdict(_ELSEWHERE)
    if all(bounds.on_host(code.type(a.name)) for hazard in hazards for a in (hazard.early, hazard.late)):
        return Verdict("", tuple(hazards), copies_suffice)
    # A device's array statements get their copies from the rule for that device, after fusion.
    generated = any(pattern[0] != "prange" for pattern in (*first.patterns, *second.patterns))
    if copies_suffice and generated and second.lowerer is not None:
        return Verdict()
    return Verdict("their arrays may overlap, and are of a type that cannot be tested")


def _setup_refusal(aliases: Aliases, first: Any, second: Any, early: list[loops.Access]) -> str:
    """Fusion runs the second loop's setup, and starts its sums, before the first loop's body."""
    code = aliases.code
    setup = [s for s in flatten(second.init_block.body) if not snapshots.is_snapshot(code, s)]
    if effects.conflict(aliases, [access.touch for access in early], effects.touches(code, setup)):
        return "the second begins by using memory that the first changes"
    assigned = {*second.redvars, *(s.target.name for s in setup if isinstance(s, ir.Assign))}
    if any(var.name in assigned for statement in walk(first.loop_body) for var in statement.list_vars()):
        return "the second changes a variable that the first uses"
    return ""
