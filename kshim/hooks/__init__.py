"""Install and remove every patch. Each host has a module here with these functions:

- `stack()`: the `Stack` of the host itself, without a device.
- `install()`: put in the host's own seams, through `patching.add_seam`. Due rules' patches follow.
- `install_rules(just_imported)` (optional): put those in, for a host that chooses when.
- `targets(args, kwargs)` (optional): the stacks, with their devices, that a patched call may run on.
- `compiler_lock()` (optional): what the host holds while it compiles.
- `compiled_already()` (optional): whether the host has made kernels that kshim did not see.

This file, `imports`, `workers`, and `hosts` and `switch` of `core` are all that `import kshim` loads.
"""

import os
import sys

from kshim.core import switch
from kshim.core.hosts import HOSTS
from kshim.hooks import imports, workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

extensions: "list[Callable[[], None]]" = []
"""Tools that patch hosts too. Each is called again whenever the hooks are installed."""

_installed = False
_active: "dict[str, ModuleType]" = {}


def _import(name: str) -> "ModuleType":
    """`importlib` is imported late: it would add a third to the cost of `kshim enable`."""
    from importlib import import_module

    return import_module(name)


def installed() -> bool:
    """Whether the hooks are in place. `KSHIM=0` keeps them out."""
    return _installed


def active() -> "dict[str, ModuleType]":
    """The hook of each host that has been imported."""
    return dict(_active)


def importable() -> list[str]:
    """The hosts that are installed. None is imported."""
    from importlib.util import find_spec

    return [name for name, host in HOSTS.items() if find_spec(host.top_level)]


def hook(host: str) -> "ModuleType":
    # The hook imports its host. Were that the host's first import, it would meet a half-made hook.
    _import(HOSTS[host].module)
    return _import(f"{__name__}.{host.replace('-', '_')}")


def install() -> None:
    """Hook every host, now or when it is imported. `import kshim` calls this; a second call does nothing."""
    global _installed
    if _installed or switch.is_off():
        return
    if not switch.AT_START:
        _review_settings()
    _installed = True
    workers.install()
    for name, host in HOSTS.items():
        if host.runtime:
            imports.when_imported(host.runtime, lambda name=name: _activate_runtime(name))  # type: ignore[misc]
        there = host.module in sys.modules
        imports.when_imported(host.module, lambda name=name, there=there: _activate(name, there))  # type: ignore[misc]
    for extension in extensions:
        extension()


def _review_settings() -> None:
    if any(name.upper().startswith("KSHIM") for name in os.environ):
        from kshim.hooks import policy

        policy.review_settings()


def uninstall() -> None:
    """Remove the hooks and patches. Kernels that are already compiled stay as they are.

    A later function may link in such a kernel, so Numba's cache files then stay apart from its usual ones.
    An OpenCL kernel whose barriers were edited keeps its stand-ins.
    """
    global _installed
    _installed = False
    imports.forget()
    workers.uninstall()
    if _active:
        cache, launches = (sys.modules.get(f"{__name__}.{m}") for m in ("numba_cache", "pyopencl_launches"))
        needed = [cache and cache.stays_apart(), launches and launches.has_edited()]
        _active.clear()
        _import(f"{__name__}.patching").undo(everything=not any(needed))


def refresh(change: "Callable[[], None]" = lambda: None) -> None:
    """Make a change to the settings, and bring the patches in line. No compilation sees a part of it."""
    from contextlib import ExitStack

    with ExitStack() as locks:
        for module in active().values():
            if hasattr(module, "compiler_lock"):
                locks.enter_context(module.compiler_lock())
        locks.enter_context(_import(f"{__name__}.patching").changing())
        change()
        for module in active().values():
            _install_rules(module, just_imported=False)


def _install_rules(module: "ModuleType", just_imported: bool) -> None:
    if hasattr(module, "install_rules"):
        module.install_rules(just_imported)
    else:
        _import(f"{__name__}.patching").apply_rules(module.stack(), getattr(module, "targets", None))


def _activate_runtime(host: str) -> None:
    from contextlib import suppress

    # If kshim's install is broken, `_activate` says so.
    with suppress(ImportError):
        from kshim.hooks import patching

        if host in importable():
            with patching.guard("kshim", f"{host} kernels"):
                _import(f"{__name__}.{HOSTS[host].runtime}").install()


def _activate(host: str, there: bool) -> None:
    try:
        from kshim.core import journal
        from kshim.hooks import patching
    except ImportError as error:
        # This runs inside the program's import of the host, which a broken install of kshim must not stop.
        from warnings import warn

        from kshim.errors import KshimWarning

        return warn(f"kshim: {host} is not hooked: {error}", KshimWarning, stacklevel=2)

    if switch.AT_START:
        _review_settings()
    with patching.guard("kshim", f"{host} kernels"):
        _active[host] = module = hook(host)
        module.install()
        _install_rules(module, just_imported=not there)
    if there and getattr(_active.get(host), "compiled_already", bool)():
        tell = journal.logger().info if switch.QUIET else journal.complain
        tell(f"{host} compiled kernels before kshim hooked it, and those stay uncured; import kshim first")
