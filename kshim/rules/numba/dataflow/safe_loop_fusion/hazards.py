"""What could go wrong if two loops ran as one."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

from numba.core import ir

from kshim.ir.hints import Blocks, Parfor, TypeMap
from kshim.ir.numba import effects, loops
from kshim.ir.numba.aliasing import Aliases, Overlap
from kshim.ir.numba.code import flatten, walk
from kshim.ir.numba.reading import read_code
from kshim.ir.numba.views import Views
from kshim.memory.generated import on_host
from kshim.memory.routines import Walk
from kshim.rules.numba.support import snapshots

_ELSEWHERE = "one writes memory that the other uses at other places"


@dataclass(frozen=True)
class Hazard:
    """An access of each loop, to arrays that only a run-time test can tell apart."""

    early: loops.Access
    late: loops.Access
    pair: tuple[str, str, Walk]
    """The two arrays, or those that they are snapshots of, and how the fused loop would go through them."""

    @property
    def walk(self) -> Walk:
        return self.pair[2]


@dataclass(frozen=True)
class Verdict:
    """`copies_suffice` when each hazard is a read of the first loop that the second may overwrite."""

    refusal: str = ""
    hazards: tuple[Hazard, ...] = ()
    copies_suffice: bool = True


class Hazards:
    """Holds until statements are added. Moving them about changes nothing that it has learnt."""

    def __init__(self, blocks: Blocks, typemap: TypeMap) -> None:
        self._code = read_code(blocks, typemap)
        self._statements = set(map(id, self._code.statements))
        self._aliases = Aliases(self._code)
        self._accesses: dict[int, list[loops.Access]] = {}
        self._views: dict[int, Views] = {}
        self._variables: dict[int, tuple[set[str], set[str]]] = {}

    def knows(self, loops: Iterable[Parfor]) -> bool:
        return self._statements.issuperset(map(id, flatten(loops)))

    def forget_loops(self, *fused: Any) -> None:
        for known in (self._accesses, self._views, self._variables):
            for loop in fused:
                known.pop(id(loop), None)

    def judge(self, first: Parfor, second: Parfor) -> Verdict:
        code, aliases = self._code, self._aliases
        early, late = self._accesses_of(first), self._accesses_of(second)
        if refusal := self._setup_refusal(first, second):
            return Verdict(refusal)

        hazards, certain = [], False
        for a, b in product(early, late):
            if not (a.write or b.write) or effects.overlap(aliases, a.touch, b.touch) is Overlap.NONE:
                continue
            views = self._views_at(second)
            (one, safe_from), (other, _) = (snapshots.history(code, access.name) for access in (a, b))
            itemwise = a.axes is not None and a.axes == b.axes
            if itemwise and any(views.same(name, other) for name in (one, *safe_from)):
                continue
            if not (code.is_array(one) and code.is_array(other)) or views.same(one, other):
                return Verdict(_ELSEWHERE)
            if views.displaced(one, other):
                # A copy of one row is cheaper than a temporary matrix; a whole copy, on one thread, is not.
                if code.type(one).ndim >= code.type(other).ndim:
                    return Verdict(_ELSEWHERE)
                certain = True
            hazards.append(Hazard(a, b, (one, other, Walk.ITEMWISE if itemwise else Walk.ANY)))

        copied = [statement.value.args[0].name for statement in snapshots.taken_by(second.init_block)]
        reads = [*(hazard.early.touch for hazard in hazards), *map(effects.Touch, copied)]
        writes = [access.touch for access in early if access.write]
        plain = all(hazard.early.direct and not hazard.early.write for hazard in hazards)
        copies_suffice = plain and not effects.conflict(aliases, writes, reads)
        if certain and not copies_suffice:
            return Verdict(_ELSEWHERE)
        if all(on_host(code.type(name)) for hazard in hazards for name in hazard.pair[:2]):
            return Verdict("", tuple(hazards), copies_suffice)
        # A device's array statements get their copies from the rule for that device, after fusion.
        generated = any(pattern[0] != "prange" for pattern in (*first.patterns, *second.patterns))
        if copies_suffice and generated and second.lowerer is not None:
            return Verdict()
        return Verdict("their arrays may overlap, and are of a type that cannot be tested")

    def passes_values(self, first: Any, second: Any) -> bool:
        """Whether the second loop uses a variable that the first assigns, such as its sum."""
        assigned = {*first.redvars, *self._names(first)[1]}
        setup = {var.name for statement in second.init_block.body for var in statement.list_vars()}
        return bool(assigned & (self._names(second)[0] | setup))

    def _names(self, loop: Parfor) -> tuple[set[str], set[str]]:
        """The variables that a loop's body names, and those that it assigns."""
        if id(loop) not in self._variables:
            body = list(walk(loop.loop_body))
            named = {var.name for statement in body for var in statement.list_vars()}
            self._variables[id(loop)] = named, {s.target.name for s in body if isinstance(s, ir.Assign)}
        return self._variables[id(loop)]

    def _accesses_of(self, loop: Parfor) -> list[loops.Access]:
        if id(loop) not in self._accesses:
            self._accesses[id(loop)] = loops.accesses(self._code, loop)
        return self._accesses[id(loop)]

    def _views_at(self, loop: Parfor) -> Views:
        if id(loop) not in self._views:
            self._views[id(loop)] = Views.at(self._code, loop)
        return self._views[id(loop)]

    def _setup_refusal(self, first: Parfor, second: Parfor) -> str:
        """Fusion runs the second loop's setup, and starts its sums, before the first loop's body."""
        setup = [s for s in flatten(second.init_block.body) if not snapshots.is_snapshot(s)]
        early = [access.touch for access in self._accesses_of(first)]
        if effects.conflict(self._aliases, early, effects.touches(self._code, setup)):
            return "the second begins by using memory that the first changes"
        assigned = {*second.redvars, *(s.target.name for s in setup if isinstance(s, ir.Assign))}
        if assigned & self._names(first)[0]:
            return "the second changes a variable that the first uses"
        return ""
