"""Call a function once a module has been imported.

wrapt and importhook do this too, but importing either costs more than all of `import kshim` may.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_waiting: "dict[str, list[Callable[[], None]]]" = {}
_running: set[str] = set()


def is_imported(name: str) -> bool:
    return sys.modules.get(name) is not None and name not in _running


def when_imported(name: str, callback: "Callable[[], None]") -> None:
    """Call `callback` now if the module is there, or else right after its code has run."""
    if is_imported(name):
        callback()
        return
    _waiting.setdefault(name, []).append(callback)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def forget() -> None:
    _waiting.clear()
    if _Finder in sys.meta_path:
        sys.meta_path.remove(_Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in _waiting:
            return None
        for finder in list(sys.meta_path):
            spec = (
                finder is not _Finder
                and hasattr(finder, "find_spec")
                and finder.find_spec(name, path, target)
            )
            if spec:
                if spec.loader is not None:
                    spec.loader = _Loader(name, spec)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    """Stands in for the real loader until the module runs, so the module never sees it."""

    def __init__(self, name: str, spec: "ModuleSpec") -> None:
        self._name = name
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._spec.loader = module.__loader__ = self._loader
        _running.add(self._name)
        try:
            self._loader.exec_module(module)
        finally:
            _running.discard(self._name)
        for callback in _waiting.pop(self._name, ()):
            callback()
