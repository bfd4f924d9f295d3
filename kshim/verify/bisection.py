"""Find the fewest rules, and then kernels, that change a command's exit status."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kshim.rules import catalog
from kshim.verify import trials

_NO_KERNEL = "<no kernel>"


class _Flaky(Exception):
    pass


@dataclass(frozen=True)
class Conclusion:
    """`outcome` is cures, harms, nothing or flaky. `settings` make the command pass."""

    outcome: str
    message: str
    rules: Sequence[str] = ()
    settings: dict[str, str] = field(default_factory=dict)


@dataclass
class _Search:
    command: Sequence[str]
    repeat: int
    timeout: float | None
    tell: Callable[[str], None]
    seen: dict[str, trials.Trial] = field(default_factory=dict)

    def run(self, times: int = 1, **variables: str) -> trials.Trial:
        """Any two runs with the same settings must agree."""
        label = " ".join(f"{name}={value}" for name, value in variables.items()) or "the defaults"
        for _ in range(times):
            trial = trials.attempt(self.command, self.timeout, **variables)
            self.tell(f"{'passes' if trial.status == 0 else 'fails'} with {label}")
            if (self.seen.setdefault(label, trial).status == 0) != (trial.status == 0):
                raise _Flaky(f"the command is flaky: it both passed and failed with {label}")
        return self.seen[label]

    def narrow(self, variable: str, fired: dict[str, list[str]]) -> tuple[list[str], str]:
        """The fewest rules to name in `variable` so that the command passes, and the value for it."""
        base = {"KSHIM_ENABLE": ""} if variable == "KSHIM_ONLY" else {}

        def passes(items: Sequence[str], times: int = 1) -> bool:
            return self.run(times, **base, **{variable: ",".join(items)}).status == 0

        # A cure need not announce itself, so the rules that fired are only the first guess.
        rules = trials.smallest(
            sorted(fired) if fired and passes(sorted(fired)) else catalog.matching("*"), passes
        )
        chosen = {rule: [rule] for rule in rules}
        for rule in rules:
            others = [item for each, items in chosen.items() if each != rule for item in items]
            scoped = [f"{rule}@{trials.literal(kernel)}" for kernel in fired.get(rule, ()) if kernel]
            # Some cures act whatever the kernel: they pass even when limited to none.
            if scoped and passes(others + scoped) and not passes([*others, f"{rule}@{_NO_KERNEL}"]):
                chosen[rule] = trials.smallest(scoped, lambda some, others=others: passes([*others, *some]))  # type: ignore[misc]
        final = [item for items in chosen.values() for item in items]
        if not passes(final, self.repeat):
            raise _Flaky(
                f"the command is flaky: the search ended on {variable}={','.join(final)}, which fails"
            )
        return rules, ",".join(final)


def bisect(
    command: Sequence[str], repeat: int, timeout: float | None, tell: Callable[[str], None]
) -> Conclusion:
    search = _Search(command, repeat, timeout, tell)
    try:
        without, by_default = search.run(repeat, KSHIM_DISABLE="*"), search.run(repeat)
        if without.status == 0:
            if by_default.status == 0:
                return Conclusion(
                    "nothing", "nothing changes the outcome: it passes with and without the rules"
                )
            rules, value = search.narrow("KSHIM_DISABLE", by_default.fired)
            settings = {"KSHIM_DISABLE": ",".join(filter(None, [os.environ.get("KSHIM_DISABLE"), value]))}
            return Conclusion("harms", f"{', '.join(rules)} makes the command fail", rules, settings)
        passing = by_default if by_default.status == 0 else search.run(repeat, KSHIM_ENABLE="*")
        if passing.status != 0:
            last = passing.output.strip().rpartition("\n")[2]
            return Conclusion(
                "nothing", f"nothing changes the outcome: it fails with and without the rules. {last}"
            )
        rules, value = search.narrow("KSHIM_ONLY", passing.fired)
        need = "the defaults already cover it" if passing is by_default else "the defaults do not cover it"
        return Conclusion(
            "cures", f"the command needs {', '.join(rules)}; {need}", rules, {"KSHIM_ENABLE": value}
        )
    except _Flaky as error:
        return Conclusion("flaky", str(error))
