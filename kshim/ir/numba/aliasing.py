"""Which memory each variable can lead to, whatever the order of the statements.

A site is one source of memory: an argument, a global, or a statement that allocates. Each variable
points into some sites, and a container's site holds further sites.
"""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from types import ModuleType
from typing import Any

from numba.core import ir, types

from kshim.ir.numba import calls
from kshim.ir.numba.code import Code, expression, holds_memory, is_flat

GEOMETRY_ATTRIBUTES = {"shape", "ndim", "size", "strides", "itemsize", "nbytes", "dtype"}
_BUILDERS = {"build_tuple", "build_list", "build_set", "build_map"}
_ARITHMETIC = {"binop", "unary", "arrayexpr"}


class Overlap(Enum):
    NONE = "the memory is distinct"
    CALLER = "both come from outside, so only the call can tell"
    SHARED = "both may come from one array"


class Flow:
    """How an assignment's value comes from other variables."""

    def __init__(self, same: Iterable[str] = (), within: Iterable[str] = (), holding: Iterable[str] = ()):
        self.same = list(same)
        """It is one of these, or a view of one."""
        self.within = list(within)
        """It is anything that these lead to."""
        self.holding = list(holding)
        """It is new, and keeps references to these."""


def flow(code: Code, statement: Any) -> Flow:
    value, target = statement.value, statement.target.name
    if isinstance(value, ir.Var):
        return Flow(same=[value.name])
    if not isinstance(value, ir.Expr):
        return Flow()
    op = value.op
    used = [var.name for var in value.list_vars()]
    if op in ("cast", "phi"):
        return Flow(same=used)
    if op in ("getitem", "static_getitem", "typed_getitem"):
        if not is_flat(code.type(value.value.name)):
            return Flow(within=[value.value.name])
        return Flow() if op != "typed_getitem" and code.selects_copy(value) else Flow(same=[value.value.name])
    if op == "getattr":
        return Flow() if value.attr in GEOMETRY_ATTRIBUTES and not code.type(target) else Flow(within=used)
    if op == "inplace_binop":
        return Flow(same=[value.lhs.name], holding=[] if code.is_array(target) else [value.rhs.name])
    if op in _BUILDERS or op in _ARITHMETIC:
        return Flow(holding=[] if code.is_array(target) else used)
    if op == "call":
        call = calls.describe(code, value)
        if call.outputs:
            return Flow(within=call.outputs)
        if getattr(call.function, "returns_first_or_copy", False):
            return Flow(same=call.operands[:1])
        return Flow() if call.new_result else Flow(within=call.operands)
    return Flow(within=used)


class Aliases:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.outside: set[str] = set()
        """Sites that existed before this code ran."""
        self.opaque: set[str] = set()
        """Results of unknown functions, which may be memory that someone else can see."""
        self.made_by: dict[int, str] = {}
        """The site that a statement allocates, by the statement's `id`."""
        self._sites: dict[str, set[str]] = defaultdict(set)
        self._holds: dict[str, set[str]] = defaultdict(set)
        self._containers: set[str] = set()
        self._flows: list[tuple[str, Flow]] = []
        self._stores: list[tuple[str, list[str]]] = []
        for statement in code.statements:
            self._collect(statement)
        self._solve()

    def sites(self, name: str) -> set[str]:
        """The sites that the variable itself points into."""
        if name not in self._sites and name not in self.code.definitions and self.code.holds_memory(name):
            self._arrive(name, name)
        return self._sites[name]

    def reach(self, name: str) -> set[str]:
        """Those sites, and all that they hold."""
        found = self.sites(name)
        return found if is_flat(self.code.type(name)) else self._closure(found)

    def visible_outside(self) -> set[str]:
        return self._closure(self.outside | self.opaque)

    def overlap(self, first: str, second: str, deep: tuple[bool, bool] = (True, True)) -> Overlap:
        one = self.reach(first) if deep[0] else self.sites(first)
        other = self.reach(second) if deep[1] else self.sites(second)
        if one & other:
            return Overlap.SHARED
        kinds = _memory_kinds(self.code.type(first), deep[0]) & _memory_kinds(self.code.type(second), deep[1])
        return Overlap.CALLER if kinds and one & self.outside and other & self.outside else Overlap.NONE

    def _closure(self, sites: set[str]) -> set[str]:
        found, waiting = set(sites), list(sites)
        while waiting:
            new = self._holds.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    def _arrive(self, name: str, source: str) -> None:
        site = f"outside {source}"
        self.outside.add(site)
        self._sites[name].add(site)

    def _collect(self, statement: Any) -> None:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
            self._store(statement.target.name, [statement.value.name])
        if not isinstance(statement, ir.Assign):
            return
        value, target = statement.value, statement.target.name
        op = value.op if isinstance(value, ir.Expr) else None
        call = calls.describe(self.code, value) if op == "call" else None
        if call:
            kept = [*call.operands] if call.known else [*call.operands, target]
            for written in call.writes:
                self._store(written, [name for name in kept if name != written])
        if not self.code.holds_memory(target) or isinstance(value, ir.Const):
            return
        if isinstance(value, ir.Arg):
            self._arrive(target, value.name)
        elif isinstance(value, ir.Global | ir.FreeVar):
            # Once typed, a global array is a frozen copy. A closure's variable is the enclosing function's.
            if not (callable(value.value) or isinstance(value.value, ModuleType) or self.code.type(target)):
                self._arrive(target, value.name)
        else:
            found = flow(self.code, statement)
            self._flows.append((target, found))
            if call or op in _BUILDERS or op == "inplace_binop" or not (found.same or found.within):
                self._allocate(statement, call)
            if op == "inplace_binop":
                self._store(value.lhs.name, found.holding)

    def _allocate(self, statement: Any, call: calls.Call | None) -> None:
        target = statement.target.name
        site = self.made_by[id(statement)] = f"{target} {len(self.made_by)}"
        self._sites[target].add(site)
        if expression(statement, *_BUILDERS):
            self._containers.add(site)
        if call and not call.known:
            self.opaque.add(site)
            if getattr(call.function, "__name__", "") in ("carray", "farray"):
                self.outside.add(site)

    def _store(self, container: str, values: list[str]) -> None:
        if self.code.holds_memory(container) and not is_flat(self.code.type(container)):
            self._stores.append((container, values))

    def _solve(self) -> None:
        size = -1
        while size != (size := sum(map(len, [*self._sites.values(), *self._holds.values()]))):
            for target, found in self._flows:
                new = {site for name in found.same for site in self.sites(name)}
                new.update(site for name in found.within for site in self.reach(name))
                self._sites[target] |= new - self._containers if is_flat(self.code.type(target)) else new
                self._hold(self._sites[target], found.holding)
            for container, values in self._stores:
                self._hold(self.sites(container), values)

    def _hold(self, containers: set[str], values: list[str]) -> None:
        if values:
            held = {site for name in values for site in self.reach(name)}
            for site in list(containers):
                self._holds[site] |= held


def _memory_kinds(kind: Any, deep: bool) -> set[str]:
    """An array and a list of numbers cannot share memory, wherever they come from."""
    if is_flat(kind):
        return {"raw"}
    if isinstance(kind, types.BaseTuple):
        return {found for part in kind if holds_memory(part) for found in _memory_kinds(part, deep)}
    if isinstance(kind, types.List | types.ListType | types.Set | types.DictType):
        item = kind.value_type if isinstance(kind, types.DictType) else kind.dtype
        return {"container"} | (_memory_kinds(item, deep) if deep and holds_memory(item) else set())
    return {"raw", "container"}
