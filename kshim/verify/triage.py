"""For a call that differed: which rules cure it, or else which fallback does."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

import tomli_w

from kshim.core import tables
from kshim.hooks import policy
from kshim.rules import catalog
from kshim.verify import trials
from kshim.verify.records import Record

_FALLBACKS = ("fallback-no-fusion", "fallback-not-parallel", "fallback-no-optimisation")
"""Cheapest first."""
_TIMEOUT = 600


@dataclass(frozen=True)
class Finding:
    """`documented` says how Numba means to differ; it is empty for a real finding."""

    record: Record
    rules: Sequence[str] = field(default_factory=list)
    documented: str = ""
    fallback: str = ""
    table: str = ""
    note: str = ""


def triage(record: Record) -> Finding:
    if not record.reproducer:
        return Finding(
            record, documented=record.reason, note="the kernel cannot be saved, so no rule was tried"
        )

    def attempt(**variables: str) -> trials.Trial:
        return trials.attempt(
            [sys.executable, record.reproducer], _TIMEOUT, **{"KSHIM_ENABLE": "", **variables}
        )

    opt_in = {bug.rule: bug for bug in policy.bugs() if not bug.default and bug.host.startswith("numba")}
    trial = attempt(KSHIM_ENABLE="*", KSHIM_DISABLE=",".join(opt_in))
    if trial.status and record.host != "pyopencl":
        trial = attempt(KSHIM_ENABLE="*")
    if trial.status == 0:
        fired = sorted(trial.fired)
        if not fired or attempt(KSHIM_DISABLE="*").status == 0:
            return Finding(record, documented=record.reason, note=_ALONE)
        rules = trials.smallest(fired, lambda some: attempt(KSHIM_ONLY=",".join(some)).status == 0)
        meant = all(rule in opt_in for rule in rules)
        return Finding(record, rules, opt_in[rules[0]].summary.rstrip(".") if meant else "")
    if record.reason:
        return Finding(record, documented=record.reason)
    if "Traceback" in trial.output:
        return Finding(record, note=f"its reproducer fails: {trial.output.strip().splitlines()[-1]}")

    for kernels in dict.fromkeys([(record.kernel,), (record.kernel, *record.callees)]):
        globs = list(map(trials.literal, kernels))
        for rule in (rule for rule in _FALLBACKS if rule in catalog.ids(record.host)):
            if attempt(KSHIM_ENABLE=",".join(f"{rule}@{glob}" for glob in globs)).status == 0:
                return Finding(record, fallback=rule, table=_table(record, rule, globs))
    return Finding(record, note="no fallback cures it either")


_ALONE = "alone and with no rule it is right, so suspect a race, a stale cache or a rule (try kshim bisect)"


def _table(record: Record, rule: str, kernels: list[str]) -> str:
    summary = f"{record.where} is {record.got}, and should be {record.want}."
    bug = tables.Bug(f"verify-{record.kernel}", summary, record.host, rule, "seen", kernels=tuple(kernels))
    return tomli_w.dumps({"format": tables.FORMAT, "bug": [tables.entry(bug)]})
