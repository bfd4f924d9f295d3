"""Keep a typed note on an object of a host's."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def _fields(owner: object) -> dict[str, Any]:
    """An expression of Numba IR has its own in `_kws`, and only those go into its copies."""
    own: dict[str, Any] = getattr(owner, "__dict__", {})
    return own["_kws"] if type(owner).__name__ == "Expr" else own


class Note(Generic[T]):
    """Reads like a dict whose keys are objects. `name` must be unique.

    The value lies in the object itself, so it is copied, pickled and freed with it. A weak dict would lose it
    in a copy, and would keep alive an object that the value refers to.
    """

    def __init__(self, name: str) -> None:
        self._key = f"kshim_{name}"

    def __contains__(self, owner: object) -> bool:
        return self._key in _fields(owner)

    def __getitem__(self, owner: object) -> T:
        return _fields(owner)[self._key]

    def __setitem__(self, owner: object, value: T) -> None:
        setattr(owner, self._key, value)

    def get(self, owner: object) -> T | None:
        return _fields(owner).get(self._key)

    def pop(self, owner: object) -> T | None:
        return _fields(owner).pop(self._key, None)

    def ensure(self, owner: object, make: Callable[[], T]) -> T:
        """The object's note, which is made if it has none."""
        fields = _fields(owner)
        return fields[self._key] if self._key in fields else fields.setdefault(self._key, make())
