"""Control flow: edges, dominators and loops."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from kshim.ir.graphs import cycles, postorder
from kshim.ir.llvm.operands import successors
from kshim.ir.llvm.reader import Block, Function


@dataclass(frozen=True, eq=False)
class Loop:
    """A cycle of blocks. One with several entries has the first of them as its header."""

    header: Block
    blocks: frozenset[Block]
    parent: Loop | None
    latches: tuple[Block, ...]
    exits: tuple[tuple[Block, Block], ...]


class FlowGraph:
    """The blocks of one function, and the jumps between them."""

    def __init__(self, function: Function) -> None:
        self.named = {block.name: block for block in function.blocks}
        self.successors = {
            block: [self.named[name] for name in successors(block.instructions[-1])]
            for block in function.blocks
        }
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in function.blocks}
        for block, targets in self.successors.items():
            for target in targets:
                self.predecessors[target].append(block)
        #: The reachable blocks, each after its dominators.
        self.order = postorder(function.blocks[:1], self.successors)[::-1]
        self.position = {block: at for at, block in enumerate(self.order)}

    @cached_property
    def innermost(self) -> dict[Block, Loop]:
        """The innermost loop of each block that is in one."""
        found: dict[Block, Loop] = {}
        pending: list[tuple[list[Block], Loop | None]] = [(self.order, None)]
        while pending:
            region, parent = pending.pop()
            inside = set(region)
            edges = {block: [to for to in self.successors[block] if to in inside] for block in region}
            for members in cycles(edges):
                members.sort(key=self.position.__getitem__)
                blocks = frozenset(members)
                latches = tuple(block for block in self.predecessors[members[0]] if block in blocks)
                exits = tuple((one, to) for one in members for to in self.successors[one] if to not in blocks)
                loop = Loop(members[0], blocks, parent, latches, exits)
                found.update(dict.fromkeys(members, loop))
                pending.append((members[1:], loop))
        return found

    def loops_around(self, block: Block) -> list[Loop]:
        """Innermost first."""
        loops, loop = [], self.innermost.get(block)
        while loop:
            loops.append(loop)
            loop = loop.parent
        return loops

    @cached_property
    def dominator(self) -> dict[Block, Block]:
        """Each reachable block's immediate dominator; the entry is its own."""
        parent = {self.order[0]: self.order[0]}

        def common(one: Block, other: Block) -> Block:
            while one is not other:
                if self.position[one] > self.position[other]:
                    one = parent[one]
                else:
                    other = parent[other]
            return one

        changed = True
        while changed:
            changed = False
            for block in self.order[1:]:
                # Deepest first, so that many early exits to one block climb the tree once.
                sources = [source for source in self.predecessors[block] if source in parent]
                best, *others = sorted(sources, key=self.position.__getitem__, reverse=True)
                for other in others:
                    best = common(best, other)
                changed |= parent.get(block) is not best
                parent[block] = best
        return parent

    def dominates(self, one: Block, other: Block) -> bool:
        if one not in self.position or other not in self.position:
            return False
        (first, last), (_, at) = self._subtrees[one], self._subtrees[other]
        return first <= at <= last

    @cached_property
    def _subtrees(self) -> dict[Block, tuple[int, int]]:
        children: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order[1:]:
            children[self.dominator[block]].append(block)
        spans: dict[Block, tuple[int, int]] = {}
        for at, block in enumerate(postorder(self.order[:1], children)):
            spans[block] = min((spans[child][0] for child in children[block]), default=at), at
        return spans
