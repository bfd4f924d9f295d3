"""Workarounds for kernel compilers and drivers that return wrong numbers.

`import kshim` is all that a program needs. It only sets up the import hooks: the tables, the rules and
the names below are loaded when first needed, so that a program which imports no host pays nothing.

PYTEST_DONT_REWRITE: without this word, pytest warns when kshim was imported before it.
"""

from kshim.hooks import install, installed, uninstall

__version__ = "0.2.0"

TYPE_CHECKING = False  # importing `typing` would double the time of `import kshim`
if TYPE_CHECKING:
    from kshim.api import configured, decisions
    from kshim.core.cures import Kernel, Pass, Patch, Rewrite, Rule
    from kshim.core.gate import Decision
    from kshim.core.journal import Event, events, gather
    from kshim.core.stack import Stack
    from kshim.errors import KshimError, KshimWarning
    from kshim.rules.drivers.volatile_loop_flags.named import mark_volatile
    from kshim.verify.block import verifying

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

__all__ = [
    "Decision",
    "Event",
    "Kernel",
    "KshimError",
    "KshimWarning",
    "Pass",
    "Patch",
    "Rewrite",
    "Rule",
    "Stack",
    "configured",
    "decisions",
    "events",
    "gather",
    "install",
    "installed",
    "mark_volatile",
    "uninstall",
    "verifying",
]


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
