"""Find the loads whose value is still needed after a barrier, when their memory may have been written."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from kshim.ir.graphs import postorder, reverse
from kshim.ir.opencl.accesses import Access, Accesses
from kshim.ir.opencl.barriers import Barriers
from kshim.ir.opencl.divergence import Divergence, runs_once
from kshim.ir.opencl.tree import LOOPS, VARIABLES, Node, Program, parameters
from kshim.ir.opencl.uses import assignment, data_edges, root
from kshim.rules.drivers.support.cut_loops import follows_a_guard

_SHARED = ("global", "local", "generic")
_COPIES = ("__builtin_memcpy", "__builtin_memcpy_inline", "__builtin_memmove", "__builtin_nontemporal_load")


@dataclass(frozen=True)
class _Life:
    """The nodes over which a value, or one made from it, is held. It `escapes` if a caller gets it."""

    first: int
    last: int
    escapes: bool


@dataclass(frozen=True)
class _Writes:
    """Where memory may change, in order. `early` leaves out the stores with which a work-item ends."""

    all: list[int]
    early: list[int]


def endangered(program: Program) -> Iterator[Access]:
    cuts = _Cuts(program)
    if not cuts.nodes:
        return
    accesses = [one for one in program.analysis(Accesses).all if one.space in _SHARED]
    lives = _Lives(program)
    writes = [one for one in accesses if one.write]
    final = {one.write for one in writes if one.write and _is_final_store(program, one.write)}
    sites: dict[tuple[str, frozenset[Node | None]], _Writes] = {}
    for load in accesses:
        if load.reads and (not load.pointer or _is_inlined(program, load.node)):
            key = load.space, load.owners
            if key not in sites:
                changing = [one.write for one in writes if one.write and load.may_overlap(one)]
                early = [one for one in changing if one not in final]
                sites[key] = _Writes(_positions(program, changing), _positions(program, early))
            if sites[key].all and any(cuts.threaten(*held, sites[key]) for held in lives.of(load)):
                yield load


def _is_final_store(program: Program, write: Node) -> bool:
    """Whether it is one store, after which the work-item does nothing. A call or a struct may be several.

    It is not enough that the value has no later use: LLVM gives one to a later load of what was stored.
    """
    return write.kind != "CALL_EXPR" and not write.type.is_aggregate and _ends_kernel(program, write)


def _ends_kernel(program: Program, statement: Node) -> bool:
    function = program.function_of(statement)
    while (parent := statement.parent) is not function:
        if parent.kind == "COMPOUND_STMT" and statement is not parent.children[-1]:
            following = program.nodes[statement.last + 1]
            if following.kind != "RETURN_STMT" or following.children:
                return False
            break
        is_arm = parent.kind == "IF_STMT" and statement is not parent.children[0]
        if not is_arm and parent.kind != "COMPOUND_STMT":
            return False
        statement = parent
    return program.is_kernel(function) and function not in program.uses


def _positions(program: Program, writes: list[Node]) -> list[int]:
    return sorted(node.last for node in _with_callers(program, writes))


def _is_inlined(program: Program, call: Node) -> bool:
    """Whether PoCL sees the loads that this call makes: those of a builtin, or of another unit."""
    return bool(program.target(call)) or call.name.startswith("vload") or call.name in _COPIES


def _with_callers(program: Program, nodes: list[Node]) -> list[Node]:
    """The nodes, and the calls through which they run."""
    functions = postorder([program.function_of(node) for node in nodes], reverse(program.callees))
    return nodes + [use.outer.parent for function in functions for use in program.uses.get(function, ())]


def _any_between(positions: list[int], first: int, last: int) -> bool:
    at = bisect_left(positions, first)
    return at < len(positions) and positions[at] <= last


class _Cuts:
    """Where PoCL cuts a kernel: at barriers, and round loops that all work-items run alike."""

    def __init__(self, program: Program) -> None:
        waits = program.analysis(Barriers).calls
        loops = [one for one in program.nodes if one.kind in (*LOOPS, "LABEL_STMT")]
        cause = program.analysis(Divergence).cause if loops else {}
        even = [
            one
            for one in loops
            if one not in cause and not runs_once(one) and not follows_a_guard(program, one)
        ]
        self.nodes = waits + _with_callers(program, even)
        self._waits = sorted(node.last for node in waits)
        # A value that is last used in a loop's last node does not outlive the loop.
        ends = (end for node in self.nodes for end in (node.index, node.last + (node.kind in LOOPS)))
        self._all = sorted(ends)

    def threaten(self, function: Node, life: _Life, writes: _Writes) -> bool:
        """After a barrier, other items' later writes count too: PoCL has run them by then."""
        if _any_between(self._waits, life.first, life.last):
            return _any_between(writes.all, life.first, function.last)
        return all(_any_between(one, life.first, life.last) for one in (self._all, writes.early))


class _Lives:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._found: dict[Node, _Life] = {}
        self._done: set[Node] = set()

    def of(self, load: Access) -> Iterator[tuple[Node, _Life]]:
        """The value's life in the function that loads it, and in each caller that gets it."""
        pending, seen = [load.node], set()
        for node in pending:
            function = self._program.function_of(node)
            if function not in self._done:
                self._done.add(function)
                self._follow(function)
            life = self._found[node]
            yield function, _Life(min(life.first, node.last + 1), life.last, life.escapes)
            if life.escapes and function not in seen:
                seen.add(function)
                pending += [use.outer.parent for use in self._program.uses.get(function, ())]

    def _follow(self, function: Node) -> None:
        nodes = self._program.inside(function)
        edges = data_edges(self._program, nodes)
        escaping = set(self._add_indirect_edges(nodes, edges))
        sources = reverse(edges)
        ends = {node: self._reach(node) for node in nodes}
        # Taken from the farthest on, each node passes its own reach to those that flow into it.
        seen: set[Node] = set()
        lasts = {
            source: ends[node][1]
            for node in sorted(nodes, key=lambda one: -ends[one][1])
            for source in postorder([node], sources, seen)
        }
        seen = set()
        firsts = {
            source: ends[node][0]
            for node in sorted(nodes, key=lambda one: ends[one][0])
            for source in postorder([node], sources, seen)
        }
        escaped = set(postorder(escaping, sources))
        self._found.update({node: _Life(firsts[node], lasts[node], node in escaped) for node in nodes})

    def _reach(self, node: Node) -> tuple[int, int]:
        """From where, at the earliest, and up to where this use needs its value."""
        never = len(self._program.nodes)
        variable = self._program.target(node) if node.kind == "DECL_REF_EXPR" else None
        if variable is None or variable.kind not in VARIABLES:
            # A write takes its value first. A call may use its arguments throughout.
            return never, -1 if node.kind in VARIABLES else node.last - (node.kind != "CALL_EXPR")
        first, last = never, node.index
        while not node.contains(variable):
            if node.kind in LOOPS:
                first, last = node.index, node.last
            node = node.parent
        # Every round shares what the head of a `for` declares.
        if node.kind == "FOR_STMT" and not any(map(assignment, self._program.uses[variable])):
            first, last = node.index, node.last
        return first, last

    def _add_indirect_edges(self, nodes: list[Node], edges: dict[Node, list[Node]]) -> Iterator[Node]:
        """Add what flows through conditions and private pointers. Yield what leaves the function."""
        program = self._program
        addressed = [one for one in nodes if one.kind == "VAR_DECL" and _is_addressed(program, one)]
        function = nodes[0]
        has_outputs = any(
            one.type.is_pointer and one.type.pointee.space in ("private", "generic")
            for one in parameters(function)
        )
        edges[function] = list(addressed)
        if has_outputs:
            yield function
        for node in nodes[1:]:
            parent = node.parent
            if parent.kind == "RETURN_STMT":
                yield node
            # LLVM turns an assignment under a condition into a choice between two values.
            if parent.kind in ("IF_STMT", "SWITCH_STMT") and node is parent.children[0]:
                edges.setdefault(node, []).append(parent)
            elif parent.kind.endswith("_STMT") and parent.kind != "DECL_STMT":
                edges.setdefault(parent, []).append(node)
            if node.kind == "RETURN_STMT" and node.children:
                yield node
            if node.children and assignment(node.children[0]) is node:
                held = root(program, node.children[0])
                if held and not held.type.is_private:
                    edges[node].remove(held)
                elif not held and node.children[0].type.space in ("private", "generic"):
                    edges.setdefault(node, []).append(function)
            elif node.kind == "CALL_EXPR" and any(
                one.type.is_pointer and one.type.pointee.space in ("private", "generic")
                for one in node.children[1:]
            ):
                edges.setdefault(node, []).append(function)


def _is_addressed(program: Program, variable: Node) -> bool:
    if not variable.type.is_private:
        return False
    return variable.type.is_aggregate or any(
        use.outer.parent.operator == "&" for use in program.uses.get(variable, ())
    )
