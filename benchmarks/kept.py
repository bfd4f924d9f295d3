"""Keep a sweep's slow results that no rule bears on, so that it can be run again after a rule changes."""

import pickle
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def kept(folder: Path, key: object, work: Callable[[], Result]) -> Result:
    """What `work` gives, or gave before. `key` must hold all that the result depends on."""
    path = folder / f"{sha256(repr(key).encode()).hexdigest()}.pickle"
    if path.exists():
        return pickle.loads(path.read_bytes())
    result = work()
    path.with_suffix(".part").write_bytes(pickle.dumps(result))
    path.with_suffix(".part").replace(path)
    return result
