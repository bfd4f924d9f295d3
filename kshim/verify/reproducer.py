"""Write a script and its data that show one finding, and need nothing of kshim."""

import inspect
import pickle
import re
import tempfile
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from kshim.verify import compare, copies
from kshim.verify.judge import Call, Difference


def write(
    folder: str, kernel: str, template: str, payload: dict[str, Any], call: Call, found: Difference
) -> str:
    """The script's path, or an empty text if the kernel cannot be saved."""
    stem = re.sub(r"\W+", "_", kernel.rpartition(".")[2], flags=re.ASCII).strip("_")
    home = Path(tempfile.mkdtemp(prefix=f"{stem[:60]}-", dir=folder))
    is_python = "function" in payload
    base: Any = import_module("numba.cloudpickle").CloudPickler if is_python else pickle.Pickler
    views = {id(array) for array in copies.arrays(dict(call.arguments))}

    class Pickler(base):
        def reducer_override(self, value: Any) -> Any:
            if id(value) in views:
                # As a view of its buffer, which keeps strides and overlap.
                offset = copies.address(value) - copies.address(value.base)
                return np.ndarray, (value.shape, value.dtype, value.base, offset, value.strides)
            return super().reducer_override(value) if is_python else NotImplemented

    try:
        with open(home / "data.pickle", "wb") as file:
            Pickler(file, protocol=4).dump(
                {**payload, "arguments": call.arguments, "expected": found.expected}
            )
    except Exception:
        return ""
    helpers: list[Any] = [compare.leaves, compare.differing]
    if not is_python:
        helpers.append(import_module("kshim.verify.opencl_launch").launch)
    environment = Environment(loader=PackageLoader("kshim.verify"), keep_trailing_newline=True)
    text = environment.get_template("reproduce.py.jinja").render(
        host=template,
        source=_source(payload["function"]) if is_python else payload["source"],
        arguments=copies.described(call.arguments),
        helpers=[inspect.getsource(helper) for helper in helpers],
    )
    (home / "reproduce.py").write_text(text, "utf-8")
    return str(home / "reproduce.py")


def _source(function: Any) -> str:
    try:
        return textwrap.dedent(inspect.getsource(function))
    except OSError:
        return f"{function.__qualname__} has no source file"
