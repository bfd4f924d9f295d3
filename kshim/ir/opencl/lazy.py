"""A cached property that is safe across a fork.

Before Python 3.12, the standard one has a lock for all instances. A child that is forked while another thread
holds it waits for ever.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached_property(Generic[Value]):
    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            raise AttributeError(f"{self._compute.__name__} belongs to instances")
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
