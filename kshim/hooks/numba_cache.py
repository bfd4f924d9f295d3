"""Keep the files of `cache=True` apart for each set of rules.

A key within Numba's shared index would not do: two processes that save at once can pick the same data
file, and one would then load the other's code.
"""

import os
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from typing import Any

import kshim
from kshim import catalog, hooks, policy, settings
from kshim.hooks.patching import seam

_rule_sets: list[str] = []
"""Each set of rules under which this process may have compiled. A caller links in its callees' code."""


def install(module: str) -> None:
    numba = hooks.hook("numba")
    if not _rule_sets and numba.compiled_already():
        _rule_sets.append("none")
    for method in ("load", "save", "flush", "_load_index"):
        seam(f"{module}:IndexDataCacheFile.{method}", ("self",), _redirect)


def remember_rules() -> list[str]:
    """Note the rules in force. Each compilation and each use of the cache does."""
    rules = _rules(settings.current())
    if rules not in _rule_sets:
        _rule_sets.append(rules)
    return _rule_sets


def _redirect(original: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Any, *args: Any) -> Any:
        history = remember_rules()
        if history == ["none"] or ".kshim-" in self._index_name:
            return original(self, *args)
        mark = sha256(repr((history, _rules(settings.current()), _source_digest())).encode()).hexdigest()[:12]
        base = f"{self._index_name.removesuffix('.nbi')}.kshim-{mark}"
        return original(type(self)(self._cache_path, base, self._source_stamp), *args)

    return method


@cache
def _rules(now: settings.Settings) -> str:
    """What decides the code that Numba makes. numba-dpex and numba-cuda may be imported later, so their
    part is the settings and table entries themselves."""
    on = [(d.rule, d.kernels, d.spared) for d in policy.decisions(hooks.hook("numba").stack()) if d.on]
    if not on and settings.Selector("*") in now.disable:
        return "none"
    others = ("numba-dpex", "numba-cuda")
    chosen = [
        [(rule, s.kernel) for host in others for rule in catalog.ids(host) for s in group if s.names(rule)]
        for group in (now.enable, now.disable, now.only)
    ]
    entries = [
        (b.rule, b.default, b.kernels, {k: str(v) for k, v in b.versions.items()}, b.device)
        for b in policy.bugs()
        if b.host in others
    ]
    return repr((on, chosen, entries, [(r.id, r.version) for r in catalog.plugins().values()]))


@cache
def _source_digest() -> str:
    """Installs from a git URL share a version number, so the rules' own text is part of the mark."""
    digest = sha256(kshim.__version__.encode())
    for part in ("rules", "ir"):
        for folder, _, names in sorted(os.walk(os.path.join(kshim.__path__[0], part))):
            for name in sorted(names):
                if name.endswith(".py"):
                    with open(os.path.join(folder, name), "rb") as file:
                        digest.update(file.read())
    return digest.hexdigest()
