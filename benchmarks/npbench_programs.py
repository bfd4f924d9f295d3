"""Load NPBench's Numba programs from a checkout of spcl/npbench, which stays outside this project."""

import copy
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from typing import Any

_VARIANTS = ("n", "np", "npr")
"""nopython; with parallel=True; with prange too. The others run in object mode."""


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    info: dict[str, Any]

    def kernel(self) -> Callable[..., Any]:
        return getattr(import_module(f"{self.package}.{self.name}"), self.info["func_name"])  # type: ignore[no-any-return]

    def inputs(self, preset: str = "S") -> Callable[[], list[Any]]:
        """A function that gives fresh arguments, since kernels write to theirs."""
        data = dict(self.info["parameters"][preset])
        if init := self.info.get("init"):
            make = getattr(import_module(f"{self.package}.{self.info['module_name']}"), init["func_name"])
            made = make(*(data[name] for name in init["input_args"]))
            data |= zip(init["output_args"], made if len(init["output_args"]) > 1 else [made], strict=True)
        return lambda: copy.deepcopy([data[name] for name in self.info["input_args"]])


def load(checkout: Path, globs: Sequence[str] = ("*",)) -> list[Program]:
    if not (checkout / "bench_info").is_dir():
        raise SystemExit(f"{checkout} is not a checkout of spcl/npbench")
    # The package's own __init__ imports every framework that it can test.
    sys.modules["npbench"] = root = type(sys)("npbench")
    root.__path__ = [str(checkout / "npbench")]
    programs = []
    for path in sorted(checkout.glob("bench_info/*.json")):
        info = json.loads(path.read_text())["benchmark"]
        for name in (f"{info['module_name']}_numba_{variant}" for variant in _VARIANTS):
            exists = (checkout / "npbench/benchmarks" / info["relative_path"] / f"{name}.py").exists()
            if exists and any(fnmatchcase(name, glob) for glob in globs):
                programs.append(
                    Program(name, f"npbench.benchmarks.{info['relative_path'].replace('/', '.')}", info)
                )
    return programs
