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
each of its parts. Either way each loop sees the memory that it would have seen unfused. Inside a `prange`,
and on numba-dpex, loops that would need several launches do not fuse.

To avoid it: Compile with `parallel={"fusion": False}`, and copy a source that overlaps its target.
"""

from contextvars import ContextVar
from typing import Any

from numba.parfors import parfor as parfors

from kshim.core import journal
from kshim.ir.hints import Func, Lower, Parfor, State, Stmt
from kshim.rules.numba.support import snapshot_cures
from kshim.rules.numba.support.segment_mask import SEGMENTS
from kshim.rules.wrapping import around, holding

ID = "safe-loop-fusion"
GROUP = "miscompilation"
AFTER = {"snapshot-overlapping-sources": "a fused loop's fallback holds the snapshots too"}


class _Fusion:
    """One run of Numba's fusion pass."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.postponed = False
        self.only_asking = False
        self.fuse: Any = None
        self._hazards: Any = None

    def hazards(self, *loops: Any) -> Any:
        """An analysis that knows every statement of these loops."""
        from kshim.rules.numba.dataflow.safe_loop_fusion.hazards import Hazards

        if self._hazards is None or not self._hazards.knows(loops):
            self._hazards = Hazards(self.state.func_ir.blocks, self.state.typemap)
        return self._hazards

    def forget(self) -> None:
        self._hazards = None

    def objection(self, first: Parfor, second: Parfor) -> str:
        """Why the loops must stay apart for now. If there is no reason, they are made ready to fuse."""
        verdict = self.hazards(first, second).judge(first, second)
        if verdict.refusal:
            return str(verdict.refusal)
        if not verdict.copies_suffice:
            # Segments keep their temporary arrays, so first let every other fusion remove what it can.
            self.postponed = True
            return "their arrays may overlap"
        self._hazards.forget_loops(first, second)
        if verdict.hazards:
            self._read_copies(first, second, verdict.hazards)
        return ""

    def _read_copies(self, first: Parfor, second: Parfor, hazards: Any) -> None:
        from kshim.rules.numba.support import snapshots

        walks: dict[tuple[str, str], Any] = {}
        for hazard in hazards:
            names = (hazard.early.name, hazard.late.name)
            walks[names] = min(walks.get(names, hazard.walk), hazard.walk)
        latest: dict[str, str] = {}
        for (source, target), walk in walks.items():
            read = latest.get(source, source)
            latest[source] = snapshots.take_for_loop(self.state, first, second, read, target, walk)
        journal.fired(
            ID,
            f"{_lines(first, second)} fuse, and read a copy if their arrays overlap",
            at=second.loc,
            guarded=True,
        )

    def join_postponed(self) -> None:
        from kshim.rules.numba.dataflow.safe_loop_fusion import segments, temporaries

        self.forget()
        for block in self.state.func_ir.blocks.values():
            start = 0
            while start < len(block.body):
                chain, pairs = self._chain(block.body[start : start + segments.MOST])
                if pairs:
                    journal.fired(
                        ID,
                        f"{_lines(*chain)} fuse, and run in turn if their arrays overlap",
                        at=chain[-1].loc,
                        guarded=True,
                    )
                    joined = segments.join(self.state, chain, pairs, self._fuse_and_report)
                    block.body[start : start + len(chain)] = [joined]
                    temporaries.spare(self.state, block, joined)
                    self.forget()
                start += 1

    def _chain(self, statements: list[Stmt]) -> tuple[list[Any], list[Any]]:
        """The leading loops that can be segments of one, and the arrays that must be apart for one launch."""
        chain: list[Any] = []
        pairs: dict[Any, None] = {}
        for loop in statements:
            if not isinstance(loop, parfors.Parfor) or loop.lowerer is not None:
                break
            verdicts = [self.hazards().judge(earlier, loop) for earlier in chain]
            if any(verdict.refusal for verdict in verdicts):
                break
            if any(self.hazards().passes_values(earlier, loop) for earlier in chain[1:]):
                break
            # Numba's own conditions are slow to test, and the first loop settles the range and the index.
            if chain and not self._numba_would_fuse(chain[0], loop):
                break
            pairs |= dict.fromkeys(hazard.pair for verdict in verdicts for hazard in verdict.hazards)
            chain.append(loop)
        return chain, list(pairs)

    def _numba_would_fuse(self, first: Parfor, second: Parfor) -> bool:
        state = self.state
        self.only_asking = True
        try:
            where = (state.metadata["parfors"], state.func_ir, state.typemap)
            return parfors.try_fuse(first.equiv_set, first, second, *where)[0] is not None
        finally:
            self.only_asking = False

    def _fuse_and_report(self, first: Parfor, second: Parfor) -> Any:
        fused, report = self.fuse(first, second)
        self.state.diagnostics.fusion_reports.append(report)
        self.state.diagnostics.fusion_info[first.id].append(second.id)
        return fused


_fusion: ContextVar[_Fusion | None] = ContextVar("fusion", default=None)


def _lines(*loops: Any) -> str:
    return "the loops of lines " + " and ".join(str(loop.loc.line) for loop in loops)


def _run(self: State, *, original: Func) -> None:
    fusion = _Fusion(self)
    with holding(_fusion, fusion):
        original(self)
        if fusion.postponed:
            fusion.join_postponed()


def _fuse_parfors_inner(parfor1: Parfor, parfor2: Parfor, *, original: Func) -> object:
    fusion = _fusion.get()
    if fusion is None:
        return original(parfor1, parfor2)
    fusion.fuse = original
    if fusion.only_asking:
        return parfor1, None
    reason = fusion.objection(parfor1, parfor2)
    if not reason:
        return original(parfor1, parfor2)
    journal.fired(ID, f"{_lines(parfor1, parfor2)} do not fuse as they are: {reason}", at=parfor2.loc)
    return None, parfors.FusionReport(parfor1.id, parfor2.id, f"- fusion failed: {reason} (kshim)")


def _call_parallel_gufunc(lowerer: Lower, *args: Any, original: Func) -> None:
    setup = args[_LAUNCH_PARAMS.index("init_block") - 1]
    if setup not in SEGMENTS:
        return original(lowerer, *args)
    from kshim.rules.numba.dataflow.safe_loop_fusion import segments

    return segments.launch_in_turn(lowerer, setup, lambda: original(lowerer, *args))


_LAUNCH_PARAMS = (
    *("lowerer", "cres", "gu_signature", "outer_sig", "expr_args", "expr_arg_types", "loop_ranges"),
    *("redvars", "reddict", "redarrdict", "init_block"),
)
CURES = (
    around("numba.parfors.parfor:ParforFusionPass.run", _run),
    around("numba.parfors.parfor:fuse_parfors_inner", _fuse_parfors_inner),
    around("numba.parfors.parfor_lowering:call_parallel_gufunc", _call_parallel_gufunc, _LAUNCH_PARAMS),
    *snapshot_cures.CURES,
)
