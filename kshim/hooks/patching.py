"""Replace hosts' functions, after checking their shape, and put them back."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce, update_wrapper
from importlib import import_module
from importlib.machinery import PathFinder
from types import FunctionType
from typing import TYPE_CHECKING, Any

from kshim.core import journal
from kshim.core.cures import Pass, Patch
from kshim.core.stack import Stack
from kshim.errors import KshimError, KshimWarning
from kshim.hooks import imports
from kshim.rules import catalog

if TYPE_CHECKING:
    from kshim.core.gate import Decision

_INHERITED = object()
_undo: list[Callable[[], None]] = []


@contextmanager
def guard(rule: str, kernel: str | None = None) -> Iterator[None]:
    """Turn a failure inside a rule into a problem in the journal, so that the original goes on."""
    try:
        yield
    except (KshimError, KshimWarning):
        raise
    except Exception as error:
        journal.problem(rule, f"{type(error).__name__}: {error}", kernel)


def seam(
    target: str, params: tuple[str, ...] | None, wrap: Callable[[Any], Any], optional: bool = False
) -> bool:
    """Install a hook's own wrapper, given as a `Patch` is, and say whether it is in place yet."""
    before = len(_undo)
    _schedule("kshim", Patch(target, params, wrap, optional))
    return len(_undo) > before


def apply_rules(stack: Stack) -> None:
    """Install the patches and passes of every rule that is due on the host."""
    if not catalog.patches(stack.host):
        return
    from kshim.hooks import policy

    for decision in policy.decisions(stack):
        if decision.on:
            with guard(decision.rule, f"{stack.host} kernels"):
                for cure in catalog.cures(decision.rule, stack.host):
                    if isinstance(cure, Pass):
                        _schedule(
                            decision.rule, import_module("kshim.hooks.numba_passes").patch(cure, decision)
                        )
                    elif isinstance(cure, Patch):
                        _schedule(decision.rule, _scoped(cure, decision) if decision.scoped else cure)


def undo() -> None:
    while _undo:
        _undo.pop()()


def _scoped(patch: Patch, decision: "Decision") -> Patch:
    """A patch that acts only while one of the decision's kernels is being compiled."""

    def wrap(original: Any) -> Any:
        cured = patch.wrap(original)
        if not isinstance(cured, FunctionType):
            return cured

        def choose(*args: Any, **kwargs: Any) -> Any:
            kernel = journal.current_kernel()
            # Outside a compilation there is no name to go by, and the cure is the safe side.
            return (cured if not kernel or decision.covers(kernel) else original)(*args, **kwargs)

        return choose

    return Patch(patch.target, patch.params, wrap, patch.optional)


def _schedule(rule: str, patch: Patch) -> None:
    module = patch.target.partition(":")[0]

    def install() -> None:
        with guard(rule, patch.target):
            _replace(patch)

    if _exists(module):
        imports.when_imported(module, install)
    elif not patch.optional:
        journal.problem(rule, f"the module {module} is gone", patch.target)


def _exists(module: str) -> bool:
    """Whether a module is there, without importing the packages above it."""
    if module in sys.modules:
        return True
    parent = module.rpartition(".")[0]
    if parent not in sys.modules:
        return not parent or _exists(parent)
    return PathFinder.find_spec(module, getattr(sys.modules[parent], "__path__", [])) is not None


def _replace(patch: Patch) -> None:
    module, _, path = patch.target.partition(":")
    *owners, name = path.split(".")
    try:
        owner = reduce(getattr, owners, sys.modules[module])
        found = inspect.getattr_static(owner, name)
    except AttributeError:
        if patch.optional:
            return
        raise
    kind = type(found) if isinstance(found, staticmethod | classmethod) else None
    original = found.__func__ if kind else found
    if patch.params is not None:
        params = tuple(inspect.signature(original).parameters)
        if params[: len(patch.params)] != patch.params:
            raise TypeError(f"it takes {params}, and kshim expects {patch.params}")

    replacement = patch.wrap(original)
    if replacement is original:
        return
    if isinstance(replacement, FunctionType) and isinstance(original, FunctionType):
        update_wrapper(replacement, original)
    installed = kind(replacement) if kind else replacement
    own = vars(owner).get(name, _INHERITED)
    setattr(owner, name, installed)

    def restore() -> None:
        # If another library has wrapped it since, putting the original back would remove their wrapper.
        if vars(owner).get(name) is not installed:
            return
        if own is _INHERITED:
            delattr(owner, name)
        else:
            setattr(owner, name, own)

    _undo.append(restore)
