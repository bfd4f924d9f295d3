"""The environment variables, read into one value."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from kshim.core.switch import OFF_WORDS, ON_WORDS

_LOG_LEVELS = ("info", "debug")
_VARIABLES = (
    "KSHIM",
    *(f"KSHIM_{name}" for name in ("ENABLE", "DISABLE", "ONLY", "STRICT", "LOG", "DUMP", "JOURNAL")),
    *(f"KSHIM_{name}" for name in ("COMPAT", "VOLATILE", "VERIFY", "VULKAN_DEVICE", "PYTEST_BASELINE")),
)


def canonical(rule_id: str) -> str:
    """A rule id without regard to case, spaces, or `_` against `-`."""
    return "-".join(rule_id.lower().replace("_", " ").replace("-", " ").split())


@dataclass(frozen=True)
class Selector:
    """A glob of rule ids, for all kernels or (`rule@kernel`) for those that a second glob names."""

    rule: str
    kernel: str | None = None

    def names(self, rule_id: str) -> bool:
        # Fallbacks give up speed for every kernel that they cover, so `*` must not reach them.
        reachable = self.rule.startswith("fallback") or not rule_id.startswith("fallback-")
        return reachable and fnmatchcase(rule_id, self.rule)


def selectors(text: str | Iterable[str]) -> tuple[Selector, ...]:
    """Read `a, b@kernel` or a list of such items."""
    joined = text if isinstance(text, str) else ",".join(text)
    items = (item.partition("@") for item in joined.split(",") if item.strip())
    return tuple(Selector(canonical(rule), kernel.strip() or None) for rule, _, kernel in items)


@dataclass(frozen=True)
class Settings:
    """`problems` holds a message for each variable that could not be understood and was ignored."""

    enable: tuple[Selector, ...] = ()
    disable: tuple[Selector, ...] = ()
    only: tuple[Selector, ...] = ()
    strict: bool = False
    log: str | None = None
    dump: str | None = None
    journal: str | None = None
    compat: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


def _mistyped(names: Iterable[str]) -> Iterator[str]:
    """Names that are far from every variable of kshim, such as `KSHIM_VERSION`, are the user's own."""
    for name in names:
        if name.upper().startswith("KSHIM") and name not in _VARIABLES:
            from difflib import get_close_matches

            endings = {known.removeprefix("KSHIM").lstrip("_"): known for known in _VARIABLES}
            for near in get_close_matches(name.upper().removeprefix("KSHIM").strip("_ "), endings, 1, 0.65):
                yield f"the variable {name} is ignored: did you mean {endings[near]}?"


def read(environ: Mapping[str, str]) -> Settings:
    problems = list(_mistyped(environ))

    def word(name: str, allowed: tuple[str, ...]) -> str | None:
        value = environ.get(name, "").strip().lower()
        if value and value not in allowed:
            problems.append(f"{name}={environ[name]!r} is ignored: use one of {', '.join(allowed)}")
        return value if value in allowed else None

    def path(text: str) -> str | None:
        # Absolute, so that a later change of directory does not move it.
        return os.path.abspath(os.path.expanduser(text.strip())) if text.strip() else None

    word("KSHIM", ON_WORDS + OFF_WORDS)
    log = word("KSHIM_LOG", _LOG_LEVELS + OFF_WORDS)
    strict = word("KSHIM_STRICT", ON_WORDS + OFF_WORDS) in ON_WORDS
    return Settings(
        enable=selectors(environ.get("KSHIM_ENABLE", "")),
        disable=selectors(environ.get("KSHIM_DISABLE", "")),
        only=selectors(environ.get("KSHIM_ONLY", "")),
        strict=strict,
        log=log if log in _LOG_LEVELS else None,
        dump=path(environ.get("KSHIM_DUMP", "")),
        journal=path(environ.get("KSHIM_JOURNAL", "")),
        compat=tuple(filter(None, map(path, environ.get("KSHIM_COMPAT", "").split(os.pathsep)))),
        problems=tuple(problems),
    )


_current: Settings | None = None


def current() -> Settings:
    """The settings in force, read from the environment on first use."""
    global _current
    if _current is None:
        _current = read(os.environ)
    return _current


def use(settings: Settings | None) -> None:
    """Put `settings` in force; None reads the environment again."""
    global _current
    _current = settings
