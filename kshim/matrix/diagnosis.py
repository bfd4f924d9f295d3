"""Which known bugs an environment really has, found by running their cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet

from kshim.core import gate
from kshim.core.hosts import HOSTS
from kshim.core.stack import Stack
from kshim.core.tables import Bug
from kshim.hooks import policy
from kshim.matrix import cases, freshness, results, runner, verdicts
from kshim.matrix.cases import Case
from kshim.matrix.results import Cell
from kshim.rules.catalog import RULES

CURED = "present and cured"
OPT_IN = "present, cured once enabled"
ABSENT = "absent"
NOT_COVERED = "not covered"
NOT_RUN = "not run"


@dataclass(frozen=True)
class Diagnosis:
    """`entry` is what to add to the tables, where they missed a bug that its rule cures."""

    bug: Bug
    status: str
    detail: str = ""
    entry: Bug | None = None


def diagnose(
    where: runner.Environment, stack: Stack, rules: Sequence[str], every_case: bool, use_record: bool = False
) -> Iterator[Diagnosis]:
    """A diagnosis for each bug of the host, as soon as its cases have run.

    With `use_record`, bugs that are the same on every machine are looked up, if this release was recorded.
    """
    known, record = cases.load(policy.bugs()), results.load(results.RECORDED)
    proofs = Counter(cell.case for cell in record.cells.values() if cell.verdict == verdicts.CURED)
    looked_up = []
    chosen: dict[str, list[Case]] = {}
    bugs = [bug for bug in policy.bugs() if bug.host == where.host and bug.rule in rules]
    for bug in bugs:
        # The case that showed the bug on most recorded stacks is the likeliest to show it here.
        own = sorted((case for case in known if bug in case.bugs), key=lambda case: -proofs[case.name])
        chosen[bug.id] = own if every_case else own[:1]
        if not own:
            yield Diagnosis(bug, NOT_RUN, "it has no case")
        elif use_record and (cell := recorded(record, stack, bug, own[0])):
            chosen[bug.id] = []
            found = _conclude(where, stack, bug, own, [cell])
            detail = "; ".join(filter(None, [found.detail, f"as recorded on {cell.stack}"]))
            looked_up.append(replace(found, detail=detail))

    cells: dict[str, Cell] = {}
    for cell in runner.run(where, stack, list({c.name: c for own in chosen.values() for c in own}.values())):
        cells[cell.case] = cell
        for bug in bugs:
            names = [case.name for case in chosen[bug.id]]
            if cell.case in names and all(name in cells for name in names):
                yield _conclude(where, stack, bug, chosen[bug.id], [cells[name] for name in names])
    yield from looked_up


def recorded(record: results.Results, stack: Stack, bug: Bug, case: Case) -> Cell | None:
    """A bug of Numba's library or front end lies in Python source, so the release all but decides it."""
    is_in_source = bug.rule in RULES and RULES[bug.rule].by_release
    decision = policy.decision(bug.rule, stack)
    if not is_in_source or decision.scoped:
        return None
    python, stacks = stack.versions.get("python"), record.stacks
    for name in sorted(stacks, key=lambda name: stacks[name].versions.get("python") != python):
        other = stacks[name]
        cell = record.cells.get((name, case.name))
        is_same_release = other.host == stack.host and other.versions.get("numba") == stack.versions["numba"]
        if is_same_release and cell and cell.unpatched and cell.verdict not in verdicts.FAILING:
            is_as_recorded = decision.on == (cell.gated and bug.default)
            return cell if is_as_recorded and not freshness.is_stale(stack.host, cell) else None
    return None


def _conclude(
    where: runner.Environment, stack: Stack, bug: Bug, own: Sequence[Case], cells: Sequence[Cell]
) -> Diagnosis:
    cell = min(cells, key=lambda cell: verdicts.ALL.index(cell.verdict))
    if cell.verdict == verdicts.CURED:
        wanted = policy.decision(bug.rule, stack).on
        return Diagnosis(bug, CURED) if wanted else Diagnosis(bug, OPT_IN, f"KSHIM_ENABLE={bug.rule}")
    if cell.verdict == verdicts.UNAVAILABLE:
        return Diagnosis(bug, ABSENT if cell.unpatched else NOT_RUN, cell.reason)
    if cell.verdict not in verdicts.FAILING:
        return Diagnosis(bug, ABSENT)
    if cell.verdict == verdicts.MISSING:
        forced = replace(where, env={**where.env, "KSHIM_ENABLE": bug.rule})
        (again,) = runner.run(forced, stack, [case for case in own if case.name == cell.case])
        if again.patched and again.patched.status == "right":
            return Diagnosis(
                bug, NOT_COVERED, f"the tables miss it here; {bug.rule} cures it", _entry(bug, stack)
            )
    decision = policy.decision(bug.rule, stack)
    return Diagnosis(bug, NOT_COVERED, f"{cell.case}: {cell.reason if decision.on else decision.reason}")


def _entry(bug: Bug, stack: Stack) -> Bug:
    """The bug, for exactly the stack on which it was seen."""
    found = {
        name: gate.release(stack.versions.get(name)) for name in (HOSTS[stack.host].package, *bug.versions)
    }
    return replace(
        bug,
        id=f"{bug.id}-here",
        evidence="seen",
        note=f"Seen by kshim doctor on {stack}.",
        versions={name: SpecifierSet(f"=={version}") for name, version in found.items() if version},
        device={key: stack.device[key] for key in ("platform",) if key in stack.device},
    )
