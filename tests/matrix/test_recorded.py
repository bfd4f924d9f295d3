"""The tables and the recorded results agree. CONTRIBUTING.md says how to record again."""

from kshim.core import gate
from kshim.hooks import policy
from kshim.matrix import cases, results, runner, stacks, verdicts

RECORDED = results.load(results.RECORDED)
CASES = {case.name: case for case in cases.load(policy.bugs())}


def test_every_case_is_recorded_on_every_declared_stack():
    recipes = stacks.load(stacks.DECLARED)
    planned = {(r.id, c.name) for r in recipes for c in CASES.values() if r.runs(c)}
    assert set(RECORDED.cells) <= planned and set(RECORDED.stacks) == {r.id for r in recipes}
    # Whoever adds a case may have no GPU.
    on_gpu = {r.id for r in recipes if "nvidia-smi" in r.programs}
    assert [cell for cell in planned - set(RECORDED.cells) if cell[0] not in on_gpu] == []


def test_each_verdict_follows_from_todays_tables():
    for cell in RECORDED.cells.values():
        case = CASES[cell.case]
        assert cell.bugs == tuple(bug.id for bug in case.bugs), cell
        gated = runner.is_gated(case, RECORDED.stacks[cell.stack])
        assert cell.unpatched and verdicts.judge(cell.unpatched, cell.patched, gated)[0] == cell.verdict, cell


def test_nothing_recorded_fails():
    assert RECORDED.failures() == []


def test_no_rule_warned_in_a_cured_or_healthy_cell():
    good = [cell for cell in RECORDED.cells.values() if cell.verdict in ("cured", "healthy")]
    assert [(cell.stack, cell.case, cell.reason) for cell in good if cell.reason] == []


def test_a_bug_marked_seen_was_cured_on_each_stack_that_its_gate_covers():
    cured = {
        (cell.stack, bug) for cell in RECORDED.cells.values() if cell.verdict == "cured" for bug in cell.bugs
    }
    ran = {(cell.stack, bug) for cell in RECORDED.cells.values() for bug in cell.bugs}
    for bug in (bug for bug in policy.bugs() if bug.evidence != "reported"):
        # A stack that only compiles runs few of its host's cases.
        covered = [n for n, s in RECORDED.stacks.items() if (n, bug.id) in ran and gate.affects(bug, s)[0]]
        assert covered and [name for name in covered if (name, bug.id) not in cured] == [], bug.id


def test_only_verdicts_ship():
    assert not any(cell.diff or cell.want or cell.patched.shown for cell in RECORDED.cells.values())
