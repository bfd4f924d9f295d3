"""What the three runs of one case on one stack say about the tables."""

from dataclasses import dataclass

HEALTHY = "healthy"
CURED = "cured"
STALE = "stale gate"
UNAVAILABLE = "unavailable"
MISSING = "missing gate"
NOT_CURED = "not cured"
HARMED = "harmed"

FAILING = (HARMED, NOT_CURED, MISSING)
ALL = (*FAILING, CURED, STALE, HEALTHY, UNAVAILABLE)
"""Most telling first: a group of cells is summed up by the first of these that it holds."""


@dataclass(frozen=True)
class Run:
    """`status` is right, wrong, error, crash or hang; `bits` is a digest of the result's bytes.

    That of a patched run goes on to name what else a right program could notice, such as a result type.
    """

    status: str
    shown: str = ""
    bits: str = ""


def judge(unpatched: Run, patched: Run, gated: bool) -> tuple[str, str]:
    """The verdict and its reason. `gated` says whether the tables put the case's bug on this stack."""
    if unpatched.status == "right":
        if patched.status != "right":
            return HARMED, f"right without kshim, {patched.status} with it"
        if patched.bits != unpatched.bits:
            return HARMED, "right both ways, but bits, types or warnings differ"
        return (STALE, "the rule is on, and this case is right without it") if gated else (HEALTHY, "")
    if gated and patched.status == "right":
        return CURED, ""
    if unpatched.status == "error":
        # A stack that refuses a program tells its user so: there is no silent bug to cure.
        if patched.status == "error":
            return UNAVAILABLE, f"the stack refuses this case: {unpatched.shown}"
        if patched.status != "right":
            return HARMED, f"an error without kshim, {patched.status} with it"
    if gated:
        return NOT_CURED, f"{unpatched.status} without kshim, {patched.status} with it"
    return MISSING, f"{unpatched.status} without kshim, and no table says so"
