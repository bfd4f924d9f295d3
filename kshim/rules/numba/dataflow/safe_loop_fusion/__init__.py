"""Parallel loops fuse only when every array that one writes is used the same way by the other.

Trigger: under ``parallel=True``, Numba is about to fuse two loops, and one writes memory that the other
reads whole, broadcast, through another view or through another argument. Numba compares only names.

Before::

    for i in prange(n):
        a[i] = i
        out[i] = b[i]          # b may be a[::-1]

After::

    if apart(a, b):
        for i in prange(n): a[i] = i; out[i] = b[i]
    else:
        for i in prange(n): a[i] = i
        for i in prange(n): out[i] = b[i]

Loops that are sure to meet stay apart. Where only the call can tell, they fuse and the arrays' bounds are
tested at run time: on overlap the first loop reads a copy, or the one compiled loop is launched once for
each of its parts. Either way each loop sees the memory that it would have seen unfused.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from numba.parfors import parfor as parfors

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.attempts import attempt, holding

RULE = "safe-loop-fusion"


class _Fusion:
    """One run of Numba's fusion pass."""

    def __init__(self, state: Any) -> None:
        self.state = state
        self.postponed = False
        self.only_asking = False
        self.fuse: Any = None

    def aliases(self) -> Any:
        from kshim.ir.numba.aliasing import Aliases
        from kshim.ir.numba.code import Code

        return Aliases(Code(self.state.func_ir.blocks, self.state.typemap))

    def objection(self, first: Any, second: Any) -> str:
        """Why the loops must stay apart for now. If there is no reason, they are made ready to fuse."""
        from kshim.ir.numba import snapshots
        from kshim.rules.numba.dataflow.safe_loop_fusion.hazards import judge

        verdict = judge(self.aliases(), first, second)
        if verdict.refusal:
            return verdict.refusal
        if not verdict.copies_suffice:
            # Segments keep their temporary arrays, so first let every other fusion remove what it can.
            self.postponed = True
            return "their arrays may overlap"
        pairs: dict[tuple[str, str], bool] = {}
        for hazard in verdict.hazards:
            names = (hazard.early.name, hazard.late.name)
            pairs[names] = pairs.get(names, True) and hazard.itemwise
        latest: dict[str, str] = {}
        for (source, target), itemwise in pairs.items():
            latest[source] = snapshots.take(
                self.state, first, second, latest.get(source, source), target, itemwise
            )
            journal.fired(RULE, f"{_lines(first, second)} fuse, and read a copy if their arrays overlap")
        return ""

    def join_postponed(self) -> None:
        from kshim.ir.numba import segments

        waiting = list(self.state.func_ir.blocks.values())
        while waiting:
            block = waiting.pop()
            for start in range(len(block.body)):
                chain, pairs = self._chain(block.body[start:])
                if pairs:
                    journal.fired(RULE, f"{_lines(*chain)} fuse, and run in turn if their arrays overlap")
                    waiting.append(segments.join(self.state, block, chain, pairs, self._fuse_and_report))
                    break

    def _chain(self, statements: list[Any]) -> tuple[list[Any], list[tuple[str, str, bool]]]:
        """The leading loops that can be segments of one, and the arrays that must be apart for one launch."""
        from kshim.ir.numba import snapshots
        from kshim.rules.numba.dataflow.safe_loop_fusion.hazards import judge

        chain: list[Any] = []
        pairs: dict[tuple[str, str, bool], None] = {}
        for loop in statements:
            if not isinstance(loop, parfors.Parfor) or loop.lowerer is not None:
                break
            if not all(self._numba_would_fuse(earlier, loop) for earlier in chain):
                break
            if chain:
                aliases = self.aliases()
                verdicts = [judge(aliases, earlier, loop) for earlier in chain]
                if any(verdict.refusal for verdict in verdicts):
                    break
                for hazard in (hazard for verdict in verdicts for hazard in verdict.hazards):
                    one, other = (
                        snapshots.history(aliases.code, a.name)[0] for a in (hazard.early, hazard.late)
                    )
                    pairs[one, other, hazard.itemwise] = None
            chain.append(loop)
        return chain, list(pairs)

    def _numba_would_fuse(self, first: Any, second: Any) -> bool:
        state = self.state
        self.only_asking = True
        try:
            where = (state.metadata["parfors"], state.func_ir, state.typemap)
            return parfors.try_fuse(first.equiv_set, first, second, *where)[0] is not None
        finally:
            self.only_asking = False

    def _fuse_and_report(self, first: Any, second: Any) -> Any:
        fused, report = self.fuse(first, second)
        self.state.diagnostics.fusion_reports.append(report)
        self.state.diagnostics.fusion_info[first.id].append(second.id)
        return fused


_fusion: ContextVar[_Fusion | None] = ContextVar("fusion", default=None)


def _lines(*loops: Any) -> str:
    return "the loops of lines " + " and ".join(str(loop.loc.line) for loop in loops)


def _wrap_pass(original: Callable[[Any], None]) -> Callable[[Any], None]:
    def run(self: Any) -> None:
        fusion = _Fusion(self)
        with holding(_fusion, fusion):
            original(self)
            if fusion.postponed:
                attempt(RULE, fusion.join_postponed)

    return run


def _wrap_fuse(original: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def fuse_parfors_inner(parfor1: Any, parfor2: Any) -> Any:
        fusion = _fusion.get()
        if fusion is None:
            return original(parfor1, parfor2)
        fusion.fuse = original
        if fusion.only_asking:
            return parfor1, None
        reason = attempt(RULE, lambda: fusion.objection(parfor1, parfor2))
        if not reason:
            return original(parfor1, parfor2)
        journal.fired(RULE, f"{_lines(parfor1, parfor2)} do not fuse as they are: {reason}")
        return None, parfors.FusionReport(parfor1.id, parfor2.id, f"- fusion failed: {reason} (kshim)")

    return fuse_parfors_inner


CURES = (
    Patch("numba.parfors.parfor:ParforFusionPass.run", ("self",), _wrap_pass),
    Patch("numba.parfors.parfor:fuse_parfors_inner", ("parfor1", "parfor2"), _wrap_fuse),
)
