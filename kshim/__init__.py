"""Workarounds for kernel compilers and drivers that return wrong numbers.

`import kshim` is all that a program needs. It only sets up the import hooks: the tables, the rules and
the names below are loaded when first needed, so that a program which imports no host pays nothing.

PYTEST_DONT_REWRITE: without this word, pytest warns when kshim was imported before it.
"""

from kshim.hooks import install, installed, uninstall

__version__ = "0.2.0"

TYPE_CHECKING = False  # importing `typing` would double the time of `import kshim`
if TYPE_CHECKING:
    from kshim.api import configured as configured, decisions as decisions
    from kshim.core.cures import (
        Kernel as Kernel,
        Pass as Pass,
        Patch as Patch,
        Rewrite as Rewrite,
        Rule as Rule,
    )
    from kshim.core.gate import Decision as Decision
    from kshim.core.journal import Event as Event, events as events, gather as gather
    from kshim.core.stack import Stack as Stack
    from kshim.errors import KshimError as KshimError, KshimWarning as KshimWarning
    from kshim.rules.drivers.volatile_loop_flags.named import mark_volatile as mark_volatile
    from kshim.verify.block import verifying as verifying

_HOMES = {
    "api": ("configured", "decisions"),
    "core.cures": ("Kernel", "Pass", "Patch", "Rewrite", "Rule"),
    "errors": ("KshimError", "KshimWarning"),
    "core.gate": ("Decision",),
    "core.journal": ("Event", "events", "gather"),
    "rules.drivers.volatile_loop_flags.named": ("mark_volatile",),
    "core.stack": ("Stack",),
    "verify.block": ("verifying",),
}
__all__ = ["install", "installed", "uninstall"]
__all__ += [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    from importlib import import_module

    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"kshim.{home}"), name)
    if name == "journal":  # the manual shows `kshim.journal.fired` with no import of its own
        return import_module(f"kshim.{name}")
    raise AttributeError(f"module 'kshim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})


def load_ipython_extension(shell: object) -> None:
    """`%load_ext kshim` calls this."""
    from importlib import import_module

    install()
    import_module("kshim.verify.ipython").load(shell)


install()
