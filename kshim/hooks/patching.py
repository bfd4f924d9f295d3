"""Keep the wrappers on hosts' functions in line with the rules that are due."""

import os
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

from kshim.core import journal
from kshim.core.contract import Condition, guard
from kshim.core.cures import Pass, Patch
from kshim.core.stack import Stack
from kshim.hooks import imports
from kshim.hooks.sites import Site, Wrapper, locate
from kshim.rules import catalog

if TYPE_CHECKING:
    from kshim.core.gate import Decision

TargetOf = Callable[[tuple[Any, ...], dict[str, Any]], list[Stack]]
"""The stacks, with their devices, that a call with these arguments may run on."""

_HOOKS, _TOOLS = -1, sys.maxsize
"""A hook's own wrappers lie inside all rules, and those of a tool such as `verify` outside."""

_LASTING = "lasting"
_wanted: dict[str, list[Wrapper]] = {}
"""The wrappers of each host's rules, and under "" and `_LASTING` those of hooks and tools."""
_sites: dict[tuple[int, str], Site] = {}
_site_of: dict[int, Site] = {}
"""Where each wrapper that is in place lies, by its `id`."""
_lock, _settings_lock = threading.RLock(), threading.RLock()


def _renew_lock() -> None:
    global _lock, _settings_lock
    _lock, _settings_lock = threading.RLock(), threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def changing() -> AbstractContextManager[Any]:
    """Held while the settings change. Rules are imported under it, so a host's import never waits for it."""
    return _settings_lock


def add_seam(patch: Patch, *, outermost: bool = False, lasts: bool = False) -> bool:
    """Install a hook's or a tool's own wrapper, and say whether it is in place yet.

    One that `lasts` is left in place by `undo`.
    """
    wrapper = Wrapper(patch, _TOOLS if outermost else _HOOKS)
    group = _LASTING if lasts else ""
    with _lock:
        known = _wanted.setdefault(group, [])
        if wrapper in known:
            return id(known[known.index(wrapper)]) in _site_of
        known.append(wrapper)
    _schedule(wrapper, group)
    return id(wrapper) in _site_of


def apply_rules(stack: Stack, target_of: TargetOf | None = None, only: Collection[str] = ()) -> None:
    """Exchange the host's patches and passes for those of the rules that are due now, or of some of them."""
    if not catalog.patches(stack.host):
        return
    wanted = list(_due(stack, target_of, only))
    with _lock:
        earlier, _wanted[stack.host] = _wanted.get(stack.host, []), wanted
    # At each site the old wrappers give way to all the new ones at once, so no call goes without.
    ready = [wrapper for wrapper in wanted if imports.is_imported(_module(wrapper))]
    _exchange(earlier, ready)
    for wrapper in wanted:
        if not any(wrapper is other for other in ready):
            _schedule(wrapper, stack.host)
    if wanted and not only:
        from kshim.hooks import releases

        releases.review(stack, [(str(wrapper.rule), wrapper.patch.target) for wrapper in wanted])


def undo(everything: bool) -> None:
    with _lock:
        groups = [_wanted.pop(name) for name in list(_wanted) if everything or name != _LASTING]
        _exchange([wrapper for group in groups for wrapper in group], [])


def patches_of(rule: str, host: str) -> Iterator[Patch | Pass]:
    """A rule's cures for the host itself. Its overrides are one patch, which does not import their module."""
    entry = catalog.RULES.get(rule)
    if entry and entry.functions and host == "numba":
        yield import_module("kshim.hooks.numba_overrides").switch(rule)
    else:
        yield from (cure for cure in catalog.cures(rule, host) if isinstance(cure, Patch | Pass))


def _due(stack: Stack, target_of: TargetOf | None, only: Collection[str]) -> Iterator[Wrapper]:
    from kshim.hooks import policy

    for decision in policy.decisions_on(only, stack) if only else policy.decisions(stack):
        rule = decision.rule
        by_device = (
            target_of if target_of and policy.depends_on_device(rule, stack, by_default=True) else None
        )
        if decision.on or by_device:
            condition = _condition(decision, by_device)
            with guard(rule, f"{stack.host} kernels"):
                position = catalog.position(rule)
                yield from [Wrapper(p, position, rule, condition) for p in patches_of(rule, stack.host)]


def _condition(decision: "Decision", target_of: TargetOf | None) -> Condition | None:
    """The test for a rule that is on for some kernels or devices only."""
    from kshim.hooks import policy

    def applies(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        kernel, targets = journal.current_kernel(), target_of(args, kwargs) if target_of else ()
        decisions = [decision, *(policy.decision(decision.rule, target) for target in targets)]
        # Outside a compilation there is no name to go by, and the cure is the safe side.
        return any(each.covers(kernel) if kernel else each.on for each in decisions)

    return applies if decision.scoped or target_of else None


def _module(wrapper: Wrapper) -> str:
    return wrapper.patch.target.partition(":")[0]


def _schedule(wrapper: Wrapper, group: str) -> None:
    def install() -> None:
        with _lock:
            if any(wrapper is other for other in _wanted.get(group, ())):
                _exchange([], [wrapper])

    if _exists(_module(wrapper)):
        imports.when_imported(_module(wrapper), install)
    elif not wrapper.patch.optional:
        cause = f"the module {_module(wrapper)} is gone"
        journal.problem(wrapper.rule or "kshim", cause, wrapper.patch.target)


def _exists(module: str) -> bool:
    """Whether a module is there, without importing the packages above it."""
    if module in sys.modules:
        return True
    parent = module.rpartition(".")[0]
    if parent not in sys.modules:
        return not parent or _exists(parent)
    return PathFinder.find_spec(module, getattr(sys.modules[parent], "__path__", [])) is not None


def _exchange(leaving: list[Wrapper], coming: list[Wrapper]) -> None:
    with _lock:
        gone = set(map(id, leaving))
        changes: dict[Site, list[Wrapper]] = {_site_of.pop(key): [] for key in gone & _site_of.keys()}
        try:
            for wrapper in coming:
                with guard(wrapper.rule or "kshim", wrapper.patch.target):
                    if site := _site_for(wrapper.patch):
                        changes.setdefault(site, []).append(wrapper)
        finally:
            for site, new in changes.items():
                _update(site, [wrapper for wrapper in site.wrappers if id(wrapper) not in gone], new)
            for key in [key for key, site in _sites.items() if not site.in_use]:
                del _sites[key]


def _site_for(patch: Patch | Pass) -> Site | None:
    try:
        owner, name = locate(patch.target)
        site = _sites.get(key := (id(owner), name)) or _sites.setdefault(key, Site(owner, name))
    except AttributeError:
        if patch.optional:
            return None
        raise
    site.check(patch)
    return site


def _update(site: Site, staying: list[Wrapper], new: list[Wrapper]) -> None:
    try:
        site.use([*staying, *new])
    except Exception:
        # Find the wrapper that cannot be made, and keep the others.
        site.use(staying)
        for wrapper in new:
            with guard(wrapper.rule or "kshim", wrapper.patch.target):
                site.use([*site.wrappers, wrapper])
    _site_of.update({id(wrapper): site for wrapper in site.wrappers})
