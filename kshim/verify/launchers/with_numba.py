"""A call of a Numba function, ufunc or gufunc."""

import inspect
from copy import deepcopy
from itertools import islice
from typing import Any

import numba


def first_items(generator: Any) -> list[Any]:
    """Each is copied as it comes, since a generator may yield one array again and again."""
    return [deepcopy(item) for item in islice(generator, 100)]


def run(data: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    arguments = data["arguments"]
    decorator = getattr(numba, data["decorator"])(*data["declared"], **data["options"])
    kernel = data["kernel"] = data.get("kernel") or decorator(data["function"])
    keywords = {name: arguments[name] for name in data.get("keywords", ())}
    positional = [value for name, value in arguments.items() if name not in keywords]
    result = getattr(kernel, data.get("method", "__call__"))(*positional, **keywords)
    return first_items(result) if inspect.isgeneratorfunction(data["function"]) else result, arguments
