"""Save a call with its expected results, and write a script that repeats it and needs nothing of kshim."""

import inspect
import io
import pickle
import re
import sys
import tempfile
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from kshim.memory import compare
from kshim.verify import copies
from kshim.verify.judge import Call, Verdict

_MOST_SAVED = 4 * 2**30
"""Bytes that one process saves of calls that agreed."""
_saved = 0


def dumps(data: dict[str, Any]) -> bytes:
    """Each array among the arguments goes as a view of its buffer, which keeps strides and overlap."""
    is_python = "function" in data
    base: Any = import_module("numba.cloudpickle").CloudPickler if is_python else pickle.Pickler
    views = {id(array) for array in copies.arrays(dict(data["arguments"]))}

    class Pickler(base):
        def reducer_override(self, value: Any) -> Any:
            if id(value) in views:
                offset = copies.address(value) - copies.address(value.base)
                return np.ndarray, (value.shape, value.dtype, value.base, offset, value.strides)
            return super().reducer_override(value) if is_python else NotImplemented

    Pickler(stream := io.BytesIO(), protocol=4).dump(data)
    return stream.getvalue()


def write(
    folder: str, kernel: str, launcher: str, payload: dict[str, Any], call: Call, found: Verdict
) -> str:
    """The script's path, or an empty text if the kernel cannot be saved."""
    global _saved
    if not found.where and _saved > _MOST_SAVED:
        return ""
    try:
        wanted = {"expected": found.expected, "checks_types": found.checks_types}
        saved = dumps({**payload, "launcher": launcher, "arguments": call.arguments, **wanted})
    except Exception:
        return ""
    _saved += len(saved)
    stem = re.sub(r"\W+", "_", kernel.rpartition(".")[2], flags=re.ASCII).strip("_")
    home = Path(tempfile.mkdtemp(prefix=f"{stem[:60]}-", dir=folder))
    (home / "data.pickle").write_bytes(saved)
    # The pickle may name modules that only the program could find.
    (home / "search-path.txt").write_text(
        "\n".join(str(Path(entry).resolve()) for entry in sys.path), "utf-8"
    )
    text = render(
        "reproduce.py.jinja",
        launcher=inspect.getsource(import_module(f"kshim.verify.launchers.{launcher}")),
        source=_source(payload["function"]) if "function" in payload else payload["source"],
        arguments=copies.described(call.arguments),
        helpers=[inspect.getsource(helper) for helper in (compare.leaves, compare.differing)],
    )
    (home / "reproduce.py").write_text(text, "utf-8")
    return str(home / "reproduce.py")


def render(template: str, **values: Any) -> str:
    environment = Environment(loader=PackageLoader("kshim.verify"), keep_trailing_newline=True)
    return environment.get_template(template).render(**values)


def _source(function: Any) -> str:
    try:
        return textwrap.dedent(inspect.getsource(function))
    except OSError:
        return f"{function.__qualname__} has no source file"
