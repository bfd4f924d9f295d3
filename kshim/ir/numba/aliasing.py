"""Which memory each variable can lead to, whatever the order of the statements.

A site is one source of memory: an argument, a global, or a statement that allocates. Each variable
points into some sites, and a container's site holds further sites.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from types import ModuleType
from typing import Any

import numpy as np
from numba.core import types

from kshim.ir.hints import Stmt
from kshim.ir.numba import calls, kinds, nodes
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.intrinsics import EFFECTS

ANYWHERE = "<anywhere>"
"""A variable's name for all the memory that code outside the function can reach."""

_BUILDERS = {"build_tuple", "build_list", "build_set", "build_map"}
_ARITHMETIC = {"binop", "unary", "arrayexpr"}
_LARGEST_FROZEN_GLOBAL = 10**6
"""Numba compiles a copy of a contiguous global array of up to so many bytes, and uses others in place."""


class Overlap(Enum):
    NONE = "the memory is distinct"
    CALLER = "both come from outside, so only the call can tell"
    SHARED = "both may come from one array"


@dataclass(frozen=True)
class Sources:
    """The variables that an assignment's value comes from."""

    same: Sequence[str] = ()
    """It is one of these, or a view of one."""
    within: Sequence[str] = ()
    """It is anything that these lead to."""
    holding: Sequence[str] = ()
    """It is new, and keeps references to these."""


def outside_site(name: str) -> str:
    return f"outside {name}"


def sources(code: Code, statement: Stmt) -> Sources:
    value, target = statement.value, statement.target.name
    if call := calls.describe(code, statement):
        is_snapshot = call.function in EFFECTS and code.is_array(target)
        return Sources(same=call.returns) if is_snapshot else Sources(within=call.returns)
    if isinstance(value, nodes.Var):
        return Sources(same=[value.name])
    if not isinstance(value, nodes.Expr):
        return Sources()
    op = value.op
    used = [var.name for var in value.list_vars()]
    if op in ("cast", "phi"):
        return Sources(same=used)
    if op in ("getitem", "static_getitem", "typed_getitem"):
        if not kinds.is_flat(code.type(value.value.name)):
            return Sources(within=[value.value.name])
        is_copy = op != "typed_getitem" and code.selects_copy(value)
        return Sources() if is_copy else Sources(same=[value.value.name])
    if op == "inplace_binop":
        return Sources(same=[value.lhs.name], holding=[] if code.is_array(target) else [value.rhs.name])
    if op in _BUILDERS or op in _ARITHMETIC:
        return Sources(holding=[] if code.is_array(target) else used)
    return Sources(within=used)


class Aliases:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.outside: set[str] = set()
        """Sites that existed before this code ran, or that unknown code has handed to it."""
        self.made_by: dict[int, str] = {}
        """The site that a statement allocates, by the statement's `id`."""
        self._sites: dict[str, set[str]] = defaultdict(set)
        self._holds: dict[frozenset[str], set[str]] = {}
        """What each of a group of sites may hold. Without types, many stores go into one large group."""
        self._groups: dict[str, set[frozenset[str]]] = defaultdict(set)
        self._closures: dict[frozenset[str], set[str]] = {}
        self._containers: set[str] = set()
        self._arrays: set[str] = set()
        """Sites that can hold no other."""
        self._assignments: list[tuple[str, Sources]] = []
        self._stores: list[tuple[str, Sequence[str]]] = []
        self._handed_out: list[str] = []
        self._arrive(ANYWHERE, ANYWHERE)
        for statement in code.statements:
            self._collect(statement)
        self._solve()
        self.exposed = {site for name in self._handed_out for site in self.reach(name)}
        """Sites that have been yielded, or given to unknown code, or whose address has been taken."""
        self._visible = self.closure(self.outside | self.exposed)

    def sites(self, name: str) -> set[str]:
        """The sites that the variable itself points into."""
        if name not in self._sites and name not in self.code.definitions and self.code.holds_memory(name):
            self._arrive(name, name)
        return self._sites[name]

    def reach(self, name: str) -> set[str]:
        """Those sites, and all that they hold."""
        if name == ANYWHERE:
            return self.visible_outside()
        found = self.sites(name)
        return found if kinds.is_flat(self.code.type(name)) else self.closure(found)

    def visible_outside(self) -> set[str]:
        return self._visible | self.outside

    def overlap(self, first: str, second: str, deep: tuple[bool, bool] = (True, True)) -> Overlap:
        one = self.reach(first) if deep[0] else self.sites(first)
        other = self.reach(second) if deep[1] else self.sites(second)
        if one & other:
            return Overlap.SHARED
        # What has been handed out may come back from unknown code.
        if not any(
            a & self.outside and b & (self.outside | self.exposed) for a, b in ((one, other), (other, one))
        ):
            return Overlap.NONE
        mine, theirs = map(kinds.memory_kinds, map(self.code.type, (first, second)), deep)
        return Overlap.CALLER if mine & theirs else Overlap.NONE

    def closure(self, sites: set[str]) -> set[str]:
        key = frozenset(sites)
        if key not in self._closures:
            found, new, opened = set(sites), sites, set[frozenset[str]]()
            while new:
                groups = set[frozenset[str]]().union(*(self._groups.get(site, ()) for site in new)) - opened
                opened |= groups
                new = set[str]().union(*map(self._holds.__getitem__, groups)) - found
                found |= new
            self._closures[key] = found
        return self._closures[key]

    def _arrive(self, name: str, source: str) -> None:
        self.outside.add(outside_site(source))
        self._sites[name].add(outside_site(source))

    def _collect(self, statement: Stmt) -> None:
        call = calls.describe(self.code, statement)
        is_assignment = isinstance(statement, nodes.Assign)
        if call:
            kept = [*call.operands, *([statement.target.name] if is_assignment and not call.known else [])]
            for written in call.writes:
                self._store(written, [name for name in kept if name != written])
            self._handed_out += call.operands if call.anywhere else ()
        elif isinstance(statement, nodes.Store + nodes.Change):
            self._store(statement.target.name, [var.name for var in statement.list_vars()])
        if is_assignment:
            attribute = expression(statement, "getattr")
            if attribute and attribute.attr == "ctypes":
                self._handed_out.append(attribute.value.name)
            if self.code.holds_memory(statement.target.name):
                self._assign(statement, call)

    def _assign(self, statement: Stmt, call: calls.Call | None) -> None:
        value, target = statement.value, statement.target.name
        if isinstance(value, nodes.Arg):
            self._arrive(target, value.name)
        elif isinstance(value, nodes.Named):
            if self._is_live_global(value.value, target):
                self._arrive(target, value.name)
        elif not isinstance(value, nodes.Const):
            found, op = sources(self.code, statement), getattr(value, "op", None)
            self._assignments.append((target, found))
            if call or op in _BUILDERS or op == "inplace_binop" or not (found.same or found.within):
                site = self.made_by[id(statement)] = f"{target} {len(self.made_by)}"
                self._sites[target].add(site)
                if op in _BUILDERS:
                    self._containers.add(site)
                elif call and call.allocates_array:
                    self._arrays.add(site)
                # An array or a pointer can be made of a mere number.
                if call and (
                    call.anywhere or any(kinds.is_raw_pointer(self.code.type(n)) for n in call.operands)
                ):
                    self.outside.add(site)
            if op == "inplace_binop":
                self._store(value.lhs.name, found.holding)

    def _is_live_global(self, value: Any, name: str) -> bool:
        if not self.code.typemap:
            # A closure's variable is the enclosing function's.
            return not (callable(value) or isinstance(value, ModuleType))
        if isinstance(value, tuple):
            return any(self._is_live_global(item, name) for item in value)
        if isinstance(value, np.ndarray):
            return not value.flags.forc or value.nbytes > _LARGEST_FROZEN_GLOBAL
        return kinds.is_a(self.code.type(name), (types.CPointer, types.RawPointer))

    def _store(self, container: str, values: Sequence[str]) -> None:
        if self.code.holds_memory(container) and not kinds.is_flat(self.code.type(container)):
            self._stores.append((container, [name for name in values if name != container]))

    def _solve(self) -> None:
        size = -1
        while size != (size := sum(map(len, [*self._sites.values(), *self._holds.values()]))):
            # They may be out of date within a round, but not in the last, which changes nothing.
            self._closures.clear()
            for target, found in self._assignments:
                new = set[str]().union(*map(self.sites, found.same), *map(self.reach, found.within))
                self._sites[target] |= (
                    new - self._containers if kinds.is_flat(self.code.type(target)) else new
                )
                self._hold(self._sites[target], found.holding)
            for container, values in self._stores:
                self._hold(self.sites(container), values)

    def _hold(self, containers: set[str], values: Sequence[str]) -> None:
        if values and (group := frozenset(containers - self._arrays)):
            if group not in self._holds:
                for site in group:
                    self._groups[site].add(group)
            self._holds.setdefault(group, set()).update(*map(self.reach, values))
